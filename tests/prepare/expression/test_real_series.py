"""Every series of ../shared/geo gives the right values and samples, or names the cause."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

from cssam.core.errors import InputError
from tests.geo_files import load

GSE60424_TABLE = "GSE60424_GEOSubmit_FC1to11_normalized_counts.txt.gz"


def deposited(shared, series):
    text = gzip.decompress(next(shared.glob(f"geo/series/*/{series}/matrix/*")).read_bytes())
    table = io.BytesIO(text.split(b"_table_begin\n")[1].split(b"!series_matrix")[0])
    return pd.read_csv(table, sep="\t", index_col=0, dtype={"ID_REF": str}, na_values="null")


@pytest.mark.parametrize(
    ("series", "settings", "logged", "column", "sizes"),
    [
        ("GSE19830", {}, True, "tissue", [3] * 14),
        ("GSE20300", {}, True, "transplant state", [15, 9]),
        ("GSE14520", {"platform": "GPL571"}, True, "Disease state", [41, 2]),
        ("GSE42872", {}, True, "title group", [3, 3]),
        ("GSE51280", {}, True, "clinicalbenefit", [12, 12]),
        ("GSE17215", {}, False, "agent", [3, 3]),
        ("GSE26471", {}, False, "cell line", [1]),
        ("GSE4107", {"normalize": "none"}, False, "title group", [12, 10]),
    ],
)
def test_arrays_come_through_as_deposited(shared, series, settings, logged, column, sizes):
    dataset, expected = load(shared / "geo", geo=series, **settings), deposited(shared, series)
    assert list(dataset.expression) == list(dataset.samples.index) == list(expected)
    np.testing.assert_allclose(dataset.expression, expected if logged else np.log2(expected))
    assert list(dataset.samples[column].value_counts()) == sizes


def test_mas5_arrays_are_quantile_normalised(shared):
    dataset = load(shared / "geo", geo="GSE4107")
    assert dataset.expression.quantile([0.25, 0.5, 0.75]).std(axis=1).mean() < 0.08
    assert dataset.symbols["1053_at"] == "RFC2"
    assert set(dataset.samples["Gender"]) == {"F", "M"}


@pytest.mark.parametrize(
    ("series", "cause"),
    [
        ("GSE14520", "several platforms: GPL571, GPL3921"),
        ("GSE201926", "files of GSE201926 are missing"),
        ("GSE60424", GSE60424_TABLE),
    ],
)
def test_the_others_say_what_they_need(shared, series, cause):
    with pytest.raises(InputError, match=cause):
        load(shared / "geo", geo=series)


def test_ncbis_counts_lose_their_tenfold_range_of_depth(shared):
    counts = shared / "data" / "GSE201926_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    dataset = load(shared / "geo", geo="GSE201926", expression=counts)
    bright = dataset.expression[dataset.expression.min(axis=1) > 3]
    assert bright.sub(bright.mean(axis=1), axis=0).median().abs().max() < 0.5
    assert list(dataset.samples["phenotype"].value_counts()) == [6, 6]


def test_a_table_keyed_by_title(shared):
    dataset = load(shared / "geo", geo="GSE60424", table=GSE60424_TABLE)
    cd14 = dataset.expression.loc["ENSG00000170458"].groupby(dataset.samples["celltype"]).mean()
    assert dataset.expression.shape[1] == 134
    assert cd14.idxmax() == "Monocytes"
