import gzip

import pytest

from cssam.core.errors import InputError
from cssam.io.tables import gene_sets
from cssam.io.tables.gene_sets import read_gene_sets

CLEAN = "First, β\tan address\tA\tB\tC\nSecond\t\t1\t2\n"
SETS = [("First, β", ["A", "B", "C"]), ("Second", ["1", "2"])]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        gzip.compress(CLEAN.encode()),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "\t\t\r\n\t\t\t\r\n").encode(),
        CLEAN.replace("\t", " \t ").encode(),
        CLEAN.replace("First, β", '"First, β"').replace("A", '"A"').encode(),
        CLEAN.replace("an address", '"two\nlines"').replace(" ", "\xa0").encode(),
        f"My sets\n# made\tin\t2020\n{CLEAN}Empty\tna\t\n".encode(),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, data):
    (path := tmp_path / "sets.gmt").write_bytes(data)
    assert read_gene_sets(path) == SETS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "holds no gene set"),
        (CLEAN.replace("\t", ",").encode(), "separated by tabs"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (b"a\tb\tC\n\tb\tC\n", "line 2 of sets.gmt has no name"),
        (b'a\t"b\tC\nd\te\tF\n', "stray quote"),
    ],
)
def test_another_kind_of_file_is_refused_with_its_cause(tmp_path, data, message):
    (path := tmp_path / "sets.gmt").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_gene_sets(path)


def test_too_many_sets_are_refused(tmp_path):
    (path := tmp_path / "sets.gmt").write_text("a\tb\tC\n" * (gene_sets.MAX_SETS + 1))
    with pytest.raises(InputError, match="more than 100,000 gene sets"):
        read_gene_sets(path)
