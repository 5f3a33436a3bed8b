import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cssam.numerics.lanes import WIDTH
from cssam.numerics.median import median

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "sorted": lambda rng, n: np.sort(rng.normal(size=n)),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "skewed": lambda rng, n: np.exp(rng.normal(0, 8, n)),
    "clipped": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.6),
    "few values": lambda rng, n: rng.integers(0, 4, n),
    "two halves": lambda rng, n: rng.permutation(n) % 2,
    "a gap in the middle": lambda rng, n: rng.permutation(n) % 2 * 1e6 + rng.random(n),
    "constant": lambda rng, n: np.full(n, 3.7),
    "neighbouring floats": lambda rng, n: 1 + rng.integers(0, 3, n) * 2.0**-23,
}


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=60)
@given(size=st.integers(1, 70) | st.integers(70, 20_000), seed=st.integers(0, 10**6))
def test_median_is_exact(precision, shape, size, seed):
    values = SHAPES[shape](np.random.default_rng(seed), size).astype(precision)
    untouched = values.copy()
    assert median(values, np.empty(size + WIDTH, precision)) == np.median(values.astype(float))
    assert np.array_equal(values, untouched)
