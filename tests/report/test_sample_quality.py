import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cssam.report.sample_quality import QUANTILES, assess_quality


def arrays(seed, samples=12, features=400):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(8, 2, (features, 1)) + rng.normal(0, 0.3, (features, samples)))


@given(st.integers(0, 10**6), st.integers(2, 9), st.floats(0, 0.6))
def test_quantiles_agree_with_pandas_whatever_is_missing(seed, samples, missing):
    values = arrays(seed, samples, 60)
    values = values.mask(np.random.default_rng(seed).random(values.shape) < missing)
    quality = assess_quality(values)
    relative = values.sub(values.median(axis=1), axis=0)
    np.testing.assert_allclose(quality.distribution, values.quantile(QUANTILES).T, atol=1e-5)
    np.testing.assert_allclose(quality.relative, relative.quantile(QUANTILES).T, atol=1e-5)


def test_components_agree_with_the_singular_value_decomposition():
    values = arrays(1)
    _, singular, directions = np.linalg.svd(values.sub(values.mean(axis=1), axis=0))
    quality = assess_quality(values)
    expected = directions[:2].T * singular[:2]
    np.testing.assert_allclose(abs(quality.components), abs(expected), atol=1e-3)
    assert quality.explained == pytest.approx(singular[:2] ** 2 / sum(singular**2), abs=1e-5)


@given(st.integers(0, 10**6))
def test_only_a_noisy_array_is_an_outlier(seed):
    values = arrays(seed)
    assert assess_quality(values).outliers == []
    values[5] += np.random.default_rng(seed + 1).normal(0, 0.8, len(values))
    assert assess_quality(values).outliers == [5]


def test_few_or_identical_samples_get_no_verdict():
    assert not assess_quality(arrays(0, samples=3)).can_judge_outliers
    identical = assess_quality(pd.concat([arrays(0, samples=1)] * 8, axis=1, ignore_index=True))
    assert identical.outliers == []
    assert len(identical.explained) == 0
