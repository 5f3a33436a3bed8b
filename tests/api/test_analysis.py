"""`cssam.analyze` on pandas objects as users hold them."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cssam.core.errors import InputError
from tests.simulated import simulate

STUDY = simulate(level=6)


def test_a_table_of_one_column_serves_as_that_column():
    framed = STUDY._replace(groups=STUDY.groups.to_frame("state"))
    assert_frame_equal(framed.analyze().genes, STUDY.analyze().genes)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"groups": STUDY.proportions}, "`groups` should be one column"),
        ({"proportions": STUDY.proportions["rare"]}, "samples x cell types"),
    ],
)
def test_the_wrong_shape_is_named(given, message):
    with pytest.raises(InputError, match=message):
        STUDY._replace(**given).analyze()


@pytest.mark.parametrize(
    "symbols", [{"g1": "CD14"}, pd.Series([None, "CD14", "other"], ["g1", "g1", "g1"])]
)
def test_symbols_may_be_a_dictionary_or_repeat(symbols):
    named = STUDY.analyze(symbols=symbols).genes.query("symbol != ''")
    assert set(zip(named.feature, named.symbol, strict=True)) == {("g1", "CD14")}


def test_a_sample_with_no_values_is_left_out():
    result = STUDY._replace(expression=STUDY.expression.assign(s3=np.nan)).analyze()
    without = STUDY._replace(expression=STUDY.expression.drop(columns="s3")).analyze()
    assert_frame_equal(result.genes, without.genes)
    assert "no values: s3" in result.notes[0]


def test_deeper_libraries_of_raw_counts_are_no_difference():
    rng = np.random.default_rng(0)
    depths = np.where(STUDY.groups == "case", 3, 1)
    counts = STUDY.expression * 0 + rng.poisson(np.outer(rng.lognormal(6, 1, 300), depths))
    result = STUDY._replace(expression=counts).analyze(tests="whole_tissue")
    assert abs((result.genes.case - result.genes.reference).median()) < 0.05
    assert result.summary["genes_at_0.05"].max() <= 3
