"""Find the members of gene sets among a dataset's features."""

from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cssam.core.errors import InputError, name_some
from cssam.core.notes import Note
from cssam.core.notes.sets import FEW_MEMBERS_FOUND, SETS_READ
from cssam.io.geo.genes import may_be_entrez
from cssam.io.sources import Sources
from cssam.io.tables.expression import without_copy_number
from cssam.io.tables.gene_dates import restore_symbols
from cssam.io.tables.gene_sets import read_gene_sets
from cssam.prepare.symbols import ENSEMBL_VERSION, gene_symbols

FEWEST_GENES = 5
_USUAL_SHARE_FOUND = 0.2


@dataclass(frozen=True)
class GeneSets:
    names: np.ndarray
    genes: np.ndarray
    """The name of every gene, whether or not a set holds it."""
    members: csr_array
    """Sets x genes: 1 for a member."""
    probes: csr_array
    """Genes x features: 1 where the feature measures the gene."""
    features: pd.Index
    notes: tuple[Note, ...]

    def among(self, features: pd.Index) -> Self:
        """The genes that these features measure, and the sets that can be tested on them."""
        probes = self.probes[:, self.features.get_indexer(features)]
        measured = np.flatnonzero(probes.sum(axis=1))
        members = self.members[:, measured]
        sizes = members.sum(axis=1)
        kept = np.flatnonzero((sizes >= FEWEST_GENES) & (sizes <= len(measured) / 2))
        names, genes = self.names[kept], self.genes[measured]
        return type(self)(names, genes, members[kept], probes[measured], features, self.notes)


def find_gene_sets(symbols: pd.Series, sources: Sources) -> GeneSets | None:
    """The sets of every file. `symbols` is by feature. Features that share one are one gene."""
    if not (paths := sources.paths("gene sets")):
        return None
    features, symbols = symbols.index.astype("str"), symbols.reset_index(drop=True).fillna("")
    ids = without_copy_number(pd.Series(features))
    labels = symbols.mask(symbols == "", ids)
    gene_of = pd.Series(pd.factorize(_plain(labels))[0])
    by_symbol, by_id = _by_symbol(symbols, gene_of), _first_of(_plain(ids), gene_of)
    if not may_be_entrez(ids.tolist()):
        by_id = by_id[~by_id.index.str.isdecimal()]

    sets: dict[str, list[int]] = {}
    notes: list[Note] = []
    for path in paths:
        listed = read_gene_sets(path)
        members = pd.Series(list(dict.fromkeys(chain(*(each for _, each in listed)))), dtype="str")
        found = _find(members, by_symbol, by_id, path, sources)
        missing = members[found.isna()]
        number = dict(zip(members[found.notna()], found.dropna().astype(int), strict=True))
        own = [(name, sorted({number[m] for m in each if m in number})) for name, each in listed]
        if all(len(genes) < FEWEST_GENES for _, genes in own):
            raise _nothing_matches(path, missing, labels, sources)
        for name, genes in own:
            sets[_free_name(name, genes, sets)] = genes
        counts = {"file": path.name, "found": len(number), "members": len(members)}
        notes.append(SETS_READ(sets=len(listed), **counts))
        if len(number) < _USUAL_SHARE_FOUND * len(members):
            notes.append(FEW_MEMBERS_FOUND(missing=name_some(missing, 4), **counts))

    genes = labels[~gene_of.duplicated()].to_numpy(object)
    rows = np.repeat(np.arange(len(sets)), [len(each) for each in sets.values()])
    columns = np.fromiter(chain(*sets.values()), int)
    # Features of no known gene are no fair comparison for genes, unless the sets name them too.
    is_named = symbols != ""
    counted = gene_of if gene_of[~is_named].isin(columns).any() else gene_of[is_named]
    return GeneSets(
        np.array(list(sets), object),
        genes,
        _ones(rows, columns, (len(sets), len(genes))),
        _ones(counted.to_numpy(), counted.index.to_numpy(), (len(genes), len(features))),
        features,
        tuple(notes),
    )


def _plain(names: pd.Series) -> pd.Series:
    return names.str.upper().str.replace(ENSEMBL_VERSION, r"\1", regex=True)


def _first_of(names: pd.Series, genes: pd.Series) -> pd.Series:
    """Gene numbers by name. Both are by feature."""
    names = names[(names != "") & ~names.duplicated()]
    return genes[names.index].set_axis(pd.Index(names, dtype="str"))


def _by_symbol(symbols: pd.Series, gene_of: pd.Series) -> pd.Series:
    """A probe of several genes stands for those that have no probe of their own."""
    parts = symbols[symbols.str.contains("///")].str.split("///").explode().astype("str")
    return _first_of(_plain(pd.concat([symbols, parts.str.strip()])), gene_of)


def _find(
    members: pd.Series, by_symbol: pd.Series, by_id: pd.Series, path: Path, sources: Sources
) -> pd.Series:
    """Each member's gene number, or NaN. An id's symbol goes first, since numbers can collide."""
    spelled = _plain(restore_symbols(members, path.name)[0])
    known = gene_symbols(members, sources)
    translated = _plain(pd.Series([known.get(each, "") for each in members], dtype="str"))
    return spelled.map(by_symbol).fillna(translated.map(by_symbol)).fillna(spelled.map(by_id))


def _free_name(name: str, genes: list[int], sets: dict[str, list[int]]) -> str:
    """Different sets of one name are numbered, and a set that is given twice counts once."""
    names = chain([name], (f"{name} ({number})" for number in count(2)))
    return next(each for each in names if sets.get(each, genes) == genes)


def _ones(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


def _nothing_matches(
    path: Path, missing: pd.Series, labels: pd.Series, sources: Sources
) -> InputError:
    problem = f"No gene set in {path.name} has {FEWEST_GENES} genes in the data."
    if missing.empty:
        return InputError(f"{problem} Smaller sets are not tested: look their genes up instead.")
    remedy = "Use sets of the data's organism, or give an `annotation` table of gene symbols."
    if missing.str.fullmatch(r"\d+|ENS.*").mean() > 0.5 and not sources.path("genes"):
        remedy = "NCBI's gene table, which translates such ids, could not be had. Use symbols."
    return InputError(
        f"{problem} It names genes such as {name_some(missing.head(3))}, and the data has "
        f"{name_some(labels.head(3))}. {remedy}"
    )
