import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cssam.core.dataset import Dataset
from cssam.core.errors import InputError
from cssam.core.settings import Study
from cssam.prepare.proportions.find import find_proportions
from tests.mixtures import kinds

EXPECTED = pd.DataFrame(
    [[0.605, 0.295, 0.1], [0.2, 0.8, 0.0]], pd.Index(["s1", "s2"], name="sample"), ["N", "L", "M"]
)
COUNTS = {"N": ["60.5", "20"], "L": ["29.5", "80"], "M": ["10", "0"]}


def proportions(settings, given=None, **columns):
    samples = pd.DataFrame(columns, ["s1", "s2"])
    dataset = Dataset(pd.DataFrame(columns=samples.index), samples, pd.Series())
    return find_proportions(Study(proportions=settings), dataset, given=given)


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
    pd.testing.assert_frame_equal(
        proportions({"table": str(tmp_path / "p.csv")}).fractions, EXPECTED
    )


def test_a_table_must_have_every_sample(tmp_path):
    (tmp_path / "p.csv").write_text("sample,N,L\ns1,20,80\ns3,20,80\n")
    with pytest.raises(InputError, match=r"no proportions for s2\. It has s3"):
        proportions({"table": str(tmp_path / "p.csv")})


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


def table(rows, columns=("N", "L")):
    return pd.DataFrame(rows, ["s1", "s2"], columns)


@given(seed=st.integers(0, 1000), whole=st.sampled_from([1, 100]), turned=st.booleans())
def test_what_the_gates_miss_is_other_or_is_rescaled(seed, whole, turned):
    rng = np.random.default_rng(seed)
    shares = table(rng.dirichlet([5, 5], 2) * [[0.53], [rng.uniform(0.5, 1)]])
    stated = (shares.T if turned else shares) * whole
    found = proportions({}, stated).fractions
    np.testing.assert_allclose(found, shares.assign(Other=1 - shares.sum(axis=1)))
    found = proportions({"rest": "rescale"}, stated).fractions
    np.testing.assert_allclose(found, shares.div(shares.sum(axis=1), axis=0))


def test_the_rest_joins_a_column_of_others():
    found = proportions({}, table([[50, 10], [60, 20]], ["N", "others"]))
    np.testing.assert_allclose(found.fractions[["N", "others"]], [[0.5, 0.5], [0.6, 0.4]])


def test_counts_of_cells_do_not_pass_for_percentages():
    counts = table([[4.5, 1.5], [3, 3]])
    with pytest.raises(InputError, match="counts of cells, set `rest: rescale`"):
        proportions({}, counts)
    assert list(proportions({"rest": "rescale"}, counts).fractions["N"]) == [0.75, 0.5]


@pytest.mark.parametrize("rows", [[[0.7, 0.6], [0.5, 0.3]], [[0.5, 0.3], [50, 30]]])
def test_overlapping_gates_and_mixed_units_are_refused(rows):
    with pytest.raises(InputError, match="in s1"):
        proportions({}, table(rows))


def test_a_solvers_rounding_error_is_zero_and_an_absent_type_goes():
    found = proportions({}, table([[0.6, 0.4, -1e-5], [0.3, 0.7, 1e-17]], ["N", "L", "M"]))
    np.testing.assert_allclose(found.fractions, [[0.6, 0.4], [0.3, 0.7]])
    assert kinds(found)["cell_types_unseen"].values["names"] == ["M"]


def test_absolute_scores_are_divided_by_their_total():
    scores = table(
        [[0.3, 0.1, 0, 0.4], [1, 1, 0, 2]], ["N", "L", "P-value", "Absolute score (sig.score)"]
    )
    np.testing.assert_allclose(proportions({}, scores).fractions, [[0.75, 0.25], [0.5, 0.5]])


@pytest.mark.parametrize(
    "gates",
    [
        {
            "Live | Freq. of Parent": 90,
            "Live/T | Freq. of Parent": 60,
            "Live/T/CD4 | Freq. of Parent": 50,
            "Live/B | Freq. of Parent (%)": 20,
        },
        {
            "Live/T | Freq. of Parent": 0.6,
            "Live/T/CD4 | Freq. of Parent": 0.5,
            "Live/B | Freq. of Parent": 0.2,
        },
        {
            "Live/T/CD4 | Freq. of Live": 30,
            "Live/B | Freq. of Live": 20,
            "Live/B | Median (FITC)": 812,
        },
        {"Live | Count": 5000, "Live/T/CD4 | Count": 1500, "Live/B | Count": 1000},
        {
            "Live | Freq. of Total": 50,
            "Live/T/CD4 | Freq. of Total": 15,
            "Live/B | Freq. of Total": 10,
        },
    ],
)
def test_nested_gates_become_shares_of_the_same_whole(gates):
    found = proportions({}, pd.DataFrame(gates, ["s1", "s2"])).fractions
    assert found.loc["s1"].to_dict() == pytest.approx({"CD4": 0.3, "B": 0.2, "Other": 0.5})


def test_shares_of_different_parents_are_not_added_up():
    gates = {"Live/T/CD4 | Freq. of Parent": 50, "Live/B | Freq. of Parent": 20}
    with pytest.raises(InputError, match=r"lack 'Live/T \| Freq. of Parent'"):
        proportions({}, pd.DataFrame(gates, ["s1", "s2"]))


def test_a_flowjo_export(tmp_path):
    (tmp_path / "p.csv").write_text(
        "Sample:,Live/N | Freq. of Parent,Live/L | Freq. of Parent,Live/M | Freq. of Parent,\n"
        "s1.fcs,60.5 %,29.5 %,10 %,\ns2.fcs,20 %,80 %,0 %,\nMean,40 %,55 %,5 %,\nSD,9 %,9 %,9 %,\n"
    )
    found = proportions({"table": str(tmp_path / "p.csv")})
    pd.testing.assert_frame_equal(found.fractions, EXPECTED)
