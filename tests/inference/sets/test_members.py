import gzip

import pandas as pd
import pytest

from cssam.core.errors import InputError
from cssam.core.notes.sets import FEW_MEMBERS_FOUND
from cssam.inference.sets.members import find_gene_sets
from cssam.io.sources import Source, Sources

GENES = range(40)
SYMBOLS = [f"Abc{j}" for j in GENES]
ENTREZ = [str(100 + 7 * j) for j in GENES]
ENSEMBL = [f"ENSG{j:011}" for j in GENES]
PROBES = [f"{j}_at" for j in GENES]


@pytest.fixture
def find(tmp_path):
    """`files` are lists of (name, members). `ncbi` says whether NCBI's gene table is at hand."""

    def find(features, symbols, *files, ncbi=False):
        sources = []
        for number, sets in enumerate(files):
            path = tmp_path / f"{number}.gmt"
            path.write_text("".join("\t".join([name, "", *each]) + "\n" for name, each in sets))
            sources.append(Source("gene sets", path, "", ""))
        if ncbi:
            rows = map("{}\t{}\tEnsembl:{}\n".format, ENTREZ, SYMBOLS, ENSEMBL, strict=True)
            path = tmp_path / "gene_info.gz"
            path.write_bytes(gzip.compress(("GeneID\tSymbol\tdbXrefs\n" + "".join(rows)).encode()))
            sources.append(Source("genes", path, "", ""))
        return find_gene_sets(pd.Series(symbols, features, "str"), Sources(tuple(sources)))

    return find


def features_of(sets):
    rows = (sets.members @ sets.probes).toarray()
    return {name: list(row.nonzero()[0]) for name, row in zip(sets.names, rows, strict=True)}


@pytest.mark.parametrize(
    ("features", "symbols", "members", "ncbi"),
    [
        (PROBES, SYMBOLS, [each.upper() for each in SYMBOLS], False),
        (SYMBOLS, "", [each.lower() for each in SYMBOLS], False),
        (PROBES, SYMBOLS, ENTREZ, True),
        (PROBES, SYMBOLS, [f"{each}.3" for each in ENSEMBL], True),
        (ENTREZ, "", ENTREZ, False),
        ([f"{each}.12" for each in ENSEMBL], "", ENSEMBL, False),
        (ENSEMBL, SYMBOLS, ENSEMBL, False),
        (ENTREZ[::-1], SYMBOLS, ENTREZ, True),
        (PROBES, [f"Other{j} /// Abc{j}" for j in GENES], SYMBOLS, False),
    ],
)
def test_members_are_found_by_any_kind_of_name(find, features, symbols, members, ncbi):
    sets = find(features, symbols, [("set", [*members[3:9], members[3], "absent"])], ncbi=ncbi)
    assert features_of(sets) == {"set": list(range(3, 9))}


def test_row_numbers_are_not_taken_for_entrez_ids(find):
    with pytest.raises(InputError, match="NCBI's gene table"):
        find([str(j + 1) for j in GENES], SYMBOLS, [("set", ["1", "2", "9", "10", "12", "13"])])


def test_a_file_that_matches_nothing_shows_both_kinds_of_name(find):
    with pytest.raises(InputError, match=r"1\.gmt .* such as x, y, z, and the data has Abc0, "):
        find(PROBES, SYMBOLS, [("good", SYMBOLS[:6])], [("bad", list("xyzuvw"))])


def test_a_file_that_matches_little_is_noted(find):
    sets = find(PROBES, SYMBOLS, [("set", SYMBOLS[:6] + [f"x{j}" for j in range(50)])])
    [note] = FEW_MEMBERS_FOUND.among(sets.notes)
    assert (note.values["found"], note.values["members"]) == (6, 56)


def test_a_repeated_set_counts_once_and_a_repeated_name_is_numbered(find):
    first, second = [("a", SYMBOLS[:6])], [("a", SYMBOLS[5::-1]), ("a", SYMBOLS[1:7])]
    found = features_of(find(PROBES, SYMBOLS, first, second))
    assert found == {"a": list(range(6)), "a (2)": list(range(1, 7))}


def test_sizes_count_tested_genes_and_not_probes(find):
    symbols = [*SYMBOLS[:20], *SYMBOLS[:10], *[""] * 10]
    listed = [("kept", SYMBOLS[:7]), ("small", SYMBOLS[15:20]), ("large", SYMBOLS[:11])]
    sets = find(PROBES, symbols, listed).among(pd.Index(PROBES).drop(["0_at", "19_at"]))
    assert dict(zip(sets.names, sets.members.sum(axis=1), strict=True)) == {"kept": 7}
    assert list(sets.genes) == SYMBOLS[:19]
