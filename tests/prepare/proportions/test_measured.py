import numpy as np
import pandas as pd
import pytest

from cssam.core.dataset import Dataset
from cssam.core.errors import InputError
from cssam.prepare.proportions.find import find_proportions

EXPECTED = pd.DataFrame(
    [[0.605, 0.295, 0.1], [0.2, 0.8, 0.0]], pd.Index(["s1", "s2"], name="sample"), ["N", "L", "M"]
)
COUNTS = {"N": ["60.5", "20"], "L": ["29.5", "80"], "M": ["10", "0"]}


def proportions(settings, **columns):
    samples = pd.DataFrame(columns, ["s1", "s2"])
    dataset = Dataset(pd.DataFrame(columns=samples.index), samples, pd.Series())
    return find_proportions(settings, dataset, None)


@pytest.mark.parametrize(
    "columns",
    [
        COUNTS,
        {"N": ["0,605", "0,2"], "L": ["0,295", "0,8"], "M": ["0,1", "0"]},
        {"N": ["60,500 %", "20%"], "L": ["29,500 %", "80%"], "M": ["10 %", "0%"]},
        {"N": ["60.5", "19"], "L": ["29.5", "76"], "M": ["10", "0"]},
    ],
)
def test_columns(columns):
    found = proportions({"columns": ["n", "L", "M"]}, **columns)
    pd.testing.assert_frame_equal(found.fractions, EXPECTED)
    assert (found.estimated, found.features_used) == (False, ())


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["10", "-1"], "M are negative for s2"),
        (["", "0"], "M are missing for s1"),
        (["10", "50"], "sum to 150 in s2"),
        (["ten", "0"], r"'ten' \(s1\)"),
    ],
)
def test_bad_proportions_name_the_sample(cells, cause):
    with pytest.raises(InputError, match=cause):
        proportions({"columns": list(COUNTS)}, **{**COUNTS, "M": cells})


@pytest.mark.parametrize(
    "text",
    [
        "sample,N,L,M\ns2,20,80,0\nother,1,1,98\ns1,60.5,29.5,10\n",
        "cell type,S1,S2\nN,.605,.2\nL,.295,.8\nM,.1,0\n",
        "Mixture,N,L,M,P-value,RMSE,note\ns1,.605,.295,.1,0,.5,ok\ns2,.2,.8,0,0,.6,ok\n",
    ],
)
def test_a_table_is_matched_by_name(tmp_path, text):
    (tmp_path / "p.csv").write_text(text)
    pd.testing.assert_frame_equal(proportions({"table": tmp_path / "p.csv"}).fractions, EXPECTED)


def test_a_table_must_have_every_sample(tmp_path):
    (tmp_path / "p.csv").write_text("sample,N,L\ns1,20,80\ns3,20,80\n")
    with pytest.raises(InputError, match=r"no proportions for s2\. It has s3"):
        proportions({"table": tmp_path / "p.csv"})


@pytest.mark.parametrize(
    "texts",
    [
        ["60.5 % N / 29.5 % L / 10 % M", "80 % L / 20 % n"],
        ["N: 60,5%, L: 29,5%, M: 10%", "N 20; L 80"],
        ["N=0.605|L=0.295|M=0.1", "N (20%) + L (80%)"],
    ],
)
def test_descriptions(texts):
    pd.testing.assert_frame_equal(proportions({"parse": "mix"}, mix=texts).fractions, EXPECTED)


def test_descriptions_keep_digits_and_signs_in_names():
    found = proportions({"parse": "mix"}, mix=["30% CD4+ T / 70% MCF 7", "CD4+ T 40%, MCF 7 60%"])
    assert found.fractions.to_dict("list") == {"CD4+ T": [0.3, 0.4], "MCF 7": [0.7, 0.6]}


def test_a_description_without_shares_is_refused():
    with pytest.raises(InputError, match="'mix' of s2: 'liver'"):
        proportions({"parse": "mix"}, mix=["50% a / 50% b", "liver"])


def test_merge_adds_and_drop_rescales():
    merged = proportions({"columns": list(COUNTS), "merge": {"Myeloid": ["m", "N"]}}, **COUNTS)
    assert list(merged.fractions) == ["Myeloid", "L"]
    np.testing.assert_allclose(merged.fractions["Myeloid"], [0.705, 0.2])
    dropped = proportions({"columns": list(COUNTS), "drop": ["M"]}, **COUNTS)
    np.testing.assert_allclose(dropped.fractions["N"], [0.605 / 0.9, 0.2])
    assert "5.0% on average" in dropped.notes[-1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"merge": {"X": ["N", "Q"]}}, "'Q' is not one of the cell types"),
        ({"merge": {"X": ["N"], "Y": ["N", "M"]}}, "N twice"),
        ({"merge": {"L": ["N", "M"]}}, "second L"),
        ({"drop": ["N", "M"]}, "Only L is left"),
    ],
)
def test_bad_regrouping_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        proportions({"columns": list(COUNTS), **change}, **COUNTS)
