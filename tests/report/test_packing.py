import base64
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cssam.report.packing import pack_numbers


def unpacked(value, upward=False):
    """As the page's script reads it."""
    low, high = zlib.decompress(base64.b64decode(pack_numbers(np.array([value]), upward)))
    code = 256 * high + low
    if code < 2:
        return 0 if code else np.nan
    power, figures = divmod(code // 2 - 1, 900)
    return float(f"{'-' * (code % 2)}{100 + figures}e{power - 30}")


@given(st.floats(1e-27, 9e7), st.sampled_from([-1, 1]))
def test_a_number_keeps_three_figures(size, sign):
    assert unpacked(sign * size) == pytest.approx(sign * size, rel=0.00501, abs=0)


@given(st.sampled_from([0.05, 0.15, 0.3, 0.1, 1]), st.sampled_from([0, 1e-9, -1e-9, 1e-5, -1e-5]))
def test_an_fdr_stays_on_its_side_of_a_level(level, offset):
    assert (unpacked(level + offset, upward=True) <= level) == (offset <= 0)


def test_zero_missing_and_extreme_values_survive():
    values = [unpacked(value) for value in (0, np.nan, 1e-300, 1e30)]
    np.testing.assert_equal(values, [0, np.nan, 1e-28, 9.99e7])
