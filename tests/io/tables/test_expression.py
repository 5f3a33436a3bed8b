import bz2
import datetime
import gzip
import io
import lzma
import zipfile
from compression import zstd

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from cssam.core.errors import InputError
from cssam.io.tables.expression import read_expression

CLEAN = pd.DataFrame(
    [[1.5, 2.25, 3.0], [4.125, 0.5, -6.75], [7.5, 8.5, 1200.5], [0.25, 11.0, 12.5]],
    pd.Index(["NA", "SEPT2", "007", "1E5"], name="feature"),
    ["a", "b 1", "c"],
)
TSV = CLEAN.to_csv(sep="\t")
HEADER, BODY = TSV.split("\n", 1)


@pytest.fixture(params=["row by row", "in a stream"])
def read(tmp_path, request, monkeypatch):
    if request.param == "in a stream":
        monkeypatch.setattr("cssam.io.tables.table_text.STREAMED_FROM", 20)

    def read_content(content, **options):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_expression(path, **options)

    return read_content


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


ROWS = [["gene", *CLEAN.columns], *map(list, CLEAN.itertuples())]
SAME = {
    "tabs": TSV,
    "commas": CLEAN.to_csv(),
    "commas and spaces": CLEAN.to_csv().replace(",", ", "),
    "semicolons and decimal commas": CLEAN.to_csv(sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(decimal=","),
    "thousands": TSV.replace("1200.5", "1,200.5"),
    "German thousands": CLEAN.to_csv(sep=";", decimal=",").replace("1200", "1.200"),
    "French thousands": CLEAN.to_csv(sep=";", decimal=",").replace("1200", "1\u00a0200"),
    "all quoted": CLEAN.to_csv(quoting=1),
    "R's write.table": CLEAN.to_csv(sep=" ", quoting=2, index_label=False),
    "R's short header": TSV.removeprefix("feature\t"),
    "R's short header, saved by Excel": "a\tb 1\tc\t\n" + BODY,
    "R's short header, and trailing tabs": TSV.removeprefix("feature\t").replace("\n", "\t\n"),
    "pandas' unnamed index": TSV.removeprefix("feature"),
    "row numbers": CLEAN.reset_index().to_csv(),
    "row numbers after a filter": CLEAN.reset_index().set_axis([2, 3, 7, 9]).to_csv(),
    "ids last": CLEAN.reset_index().iloc[:, [1, 2, 3, 0]].to_csv(index=False),
    "byte order mark": "\ufeff" + TSV,
    "CR": TSV.replace("\n", "\r"),
    "CR CR LF": TSV.replace("\n", "\r\r\n"),
    "titles": "My study\t\t\t\n\nExported:\ttoday\n" + TSV,
    "titles under CR LF": ("My study\n\n\n" + TSV).replace("\n", "\r\n"),
    "GCT preamble": "#1.2\n4\t3\n" + TSV,
    "Excel's sep line": "sep=;\n" + CLEAN.to_csv(sep=";"),
    "groups above the names": "\tcase\tcase\tcontrol\n" + TSV,
    "groups below the names": f"{HEADER}\ngroup\tcase\tcase\tcontrol\n{BODY}",
    "empty rows": TSV.replace("\n007", "\n\n\t\t\t\n  \n007") + "\t\t\t\n",
    "trailing separators": TSV.replace("\n", "\t\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", "\t\n"),
    "totals and a footnote": TSV + "Total\t1\t2\t3\nMeasured in May\n",
    "padded cells": TSV.replace("\t", " \t "),
    "typographic minus": TSV.replace("-", "\u2212"),
    "series matrix": f'!Series_title\t"x"\n!Sample_title\t"x"\t"y"\t"z"\n{TSV}!table_end\n',
    "gzip": gzip.compress(TSV.encode()),
    "bzip2": bz2.compress(TSV.encode()),
    "xz": lzma.compress(TSV.encode()),
    "zstd": zstd.compress(TSV.encode()),
    "zip from macOS": zipped(**{"a.tsv": TSV, "__MACOSX/._a.tsv": "x"}),
    "Excel": workbook(data=ROWS),
    "Excel with titles": workbook(about=[["Read me"]], data=[["Table S1"], [], *ROWS]),
    "Excel with numbers as text": workbook(data=[list(map(str, row)) for row in ROWS]),
    "zipped Excel": zipped(book=workbook(data=ROWS)),
    "Parquet with an index": CLEAN.to_parquet(),
    "Parquet with a column": CLEAN.reset_index().to_parquet(),
    "gzipped Parquet": gzip.compress(CLEAN.rename_axis(None).to_parquet()),
}


@pytest.mark.parametrize("variant", SAME)
def test_variants_give_the_clean_table(read, variant):
    pd.testing.assert_frame_equal(read(SAME[variant]).values, CLEAN)


REFUSED = {
    "is empty": "\n\n",
    "no rows below": HEADER,
    "no header": BODY.replace("NA", "TP53"),
    "'about 4' .row 'SEPT2', column 'a'": TSV.replace("4.125", "about 4"),
    "1 infinite": TSV.replace("4.125", "-Inf"),
    "several columns called a": TSV.replace("\tc", "\ta"),
    "no column of ids": CLEAN.to_csv(index=False),
    "'1E5' has 3 cells": TSV.removesuffix("\t12.5\n"),
    "'007' has 5 cells": TSV.replace("7.5", "7\t5"),
    "line 3: a quote": TSV.replace("SEPT2", '"SEPT2'),
    "not UTF-8": TSV.encode("utf-16"),
    "web page": "<!DOCTYPE html>\n<html>a, b</html>",
    "cut short": gzip.compress(TSV.encode())[:-12],
    "damaged": CLEAN.to_parquet()[:-20],
    "holds 2 files": zipped(a=TSV, b=TSV),
    "several worksheets: one, two": workbook(one=ROWS, two=ROWS),
    "'1,234' could have": 'id,a,b\nx,"1,234",5\ny,7,"12,345"\n'.replace(",5", ',"1,234"'),
    "'1.234' could have": "id;a;b\nx;5;1.234\n" + "".join(f"g{i};7;8\n" for i in range(30)),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_cause(read, cause):
    with pytest.raises(InputError, match=cause):
        read(REFUSED[cause])


def test_a_worksheet_is_chosen_by_name(read):
    book = workbook(Raw=[["id", "a"], ["x", 1]], Normalised=ROWS)
    table = read(book, sheet="normalised")
    assert table.values.shape == CLEAN.shape
    assert "worksheet 'Normalised'" in table.notes[0]


def test_featurecounts_annotation_is_no_sample(read):
    table = read(
        '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "genes.gtf"\n'
        "Geneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\tb.bam\n"
        "g1\t1;1\t10;50\t20;60\t+;+\t22\t5\t6\ng2\t1\t100\t200\t-\t101\t7\t0\n"
    )
    assert table.values.to_dict("list") == {"a.bam": [5, 7], "b.bam": [6, 0]}
    assert "5 columns" in table.notes[0]


def test_entrez_ids_stay_beside_their_symbols(read):
    table = read(",symbol,a,b\n1,A1BG,5,6\n2,A2M,7,8\n9,NA,1,2\n")
    assert table.symbols.to_dict() == {"1": "A1BG", "2": "A2M", "9": ""}


@pytest.mark.parametrize(
    "content",
    [
        "GeneID,a\n7157.0,1\n100287102.0,2\n",
        workbook(a=[["GeneID", "a"], [7157, 1], [100287102, 2]]),
    ],
)
def test_numeric_ids_become_plain_text(read, content):
    assert list(read(content).values.index) == ["7157", "100287102"]


def test_every_row_left_out_or_renamed_is_counted(read):
    table = read("id,a,b\nx,1,2\nx,3,4\nx,1,2\n,5,6\ny,NA,\nz,NA,7\n__no_feature,90,80\n")
    assert table.values["b"].to_dict() == {"x": 2, "x (2)": 4, "z": 7}
    assert np.isnan(table.values.loc["z", "a"])
    for what in ("with no values", "with no id", "of unassigned reads", "that repeated"):
        assert any(f"1 row {what}" in note for note in table.notes)
    assert "Kept 1 row" in table.notes[-1]


def test_dates_become_genes_where_only_one_fits(read):
    table = read("id,a\n2-Sep,1\nMar-05,2\n1-Mar,3\nTP53,4\n")
    assert list(table.values.index) == ["SEPT2", "MARCH5", "1-Mar", "TP53"]
    assert ["Restored 2" in table.notes[0], "1-Mar" in table.notes[1]] == [True, True]
    mouse = workbook(a=[["id", "a"], [datetime.datetime(2020, 9, 7), 1], ["Cd4", 2], ["Actb", 3]])
    assert read(mouse).values.index[0] == "Sept7"


@pytest.mark.parametrize(("cell", "value"), [("0,5", 0.5), ("#DIV/0!", np.nan), ("NA ", np.nan)])
def test_an_odd_cell_far_down_is_read(read, cell, value):
    rows = "".join(f"g{row};1;2;3\n" for row in range(3000))
    values = read(f"id;a;b;c\n{rows}last;1;2;{cell}\n").values
    np.testing.assert_array_equal(values.loc["last"], [1, 2, value])


def test_a_stray_quote_far_down_swallows_no_rows(read):
    rows = "".join(f"g{row}\t1\t2\ttext\n" for row in range(3000))
    with pytest.raises(InputError, match="line 3,002: a quote"):
        read(f'id\ta\tb\tnote\n{rows}x\t1\t2\t"5 end\ny\t1\t2\ttext\n')


@given(
    values=arrays(float, (5, 3), elements=st.floats(-1e6, 1e6).filter(lambda x: x != round(x, 3))),
    ids=st.lists(st.from_regex(r"g[a-z0-9,;\"'|]{0,6}", fullmatch=True), min_size=5, unique=True),
    separator=st.sampled_from("\t,;"),
    decimal=st.sampled_from(".,"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_what_pandas_writes_comes_back(tmp_path_factory, values, ids, separator, decimal, line_end):
    table = pd.DataFrame(values, pd.Index(ids[:5], name="feature"), ["a", "b", "c"])
    path = tmp_path_factory.getbasetemp() / "round_trip"
    table.to_csv(path, sep=separator, decimal=decimal, lineterminator=line_end)
    pd.testing.assert_frame_equal(read_expression(path).values, table, check_exact=True)


def test_real_tables_agree_with_pandas(shared):
    for name in ("ABIS_signature.txt", "GSE201926_raw_counts_GRCh38.p13_NCBI.tsv.gz"):
        expected = pd.read_csv(shared / "data" / name, sep="\t", index_col=0)
        values = read_expression(shared / "data" / name).values
        assert list(values.index) == list(map(str, expected.index))
        assert list(values.columns) == list(expected.columns)
        np.testing.assert_allclose(values, expected)
