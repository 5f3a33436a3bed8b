import bz2
import gzip
import lzma
import zipfile

import openpyxl
import pandas as pd
import pytest

from cssam.core.errors import InputError
from cssam.io import limits
from cssam.io.limits import LimitError, read_unpacked
from cssam.io.tables.expression import read_expression


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(tmp_path, compress):
    path = tmp_path / "bomb"
    path.write_bytes(compress(b"id,a\n") + compress((b"x" * 60 + b",1\n") * 2**17) * 2000)  # 16 GB
    with pytest.raises(LimitError, match="200 times its size"):
        read_expression(path)


@pytest.mark.parametrize("other", [None, "[Content_Types].xml"])
def test_so_is_a_zip_or_a_workbook(tmp_path, monkeypatch, other):
    monkeypatch.setattr(limits, "RATIO_APPLIES_FROM", 2**20)
    with zipfile.ZipFile(tmp_path / "bomb", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet", bytes(2**23))
        if other:
            archive.writestr(other, "")
    with pytest.raises(LimitError, match="200 times its size"):
        read_expression(tmp_path / "bomb")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_limit_is_on_the_unpacked_size(tmp_path, pack):
    path = tmp_path / "table"
    path.write_bytes(pack(b"x" * 1000))
    assert len(read_unpacked(path, limit=1000)) == 1000
    with pytest.raises(LimitError, match="limit"):
        read_unpacked(path, limit=999)


def test_a_far_off_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(LimitError, match="1,048,576 rows and 16,384 columns"):
        read_expression(tmp_path / "far.xlsx")


def test_too_many_rows_or_columns_are_refused(tmp_path):
    rows, columns = limits.MAX_ROWS + 1, limits.MAX_COLUMNS + 1
    (tmp_path / "long").write_text("id,a\n" + "x,1\n" * rows)
    (tmp_path / "wide").write_text("id" + ",a" * columns + "\nx" + ",1" * columns)
    pd.DataFrame({"a": range(rows)}).to_parquet(tmp_path / "parquet", compression=None)
    for path in tmp_path.iterdir():
        with pytest.raises(LimitError, match="The limits are"):
            read_expression(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot open .*absent\.tsv"):
        read_expression(tmp_path / "absent.tsv")
