"""The joint test's arithmetic, against plain formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_t

from cssam.methods.joint.changes import EVERY_TYPE, list_changes
from cssam.methods.joint.likelihood import FREE_SIZES, SIZE_SPREAD, Traces, state_likelihoods
from cssam.methods.joint.model import SCEPTICISM, learn_weights
from cssam.methods.joint.noise import Noise, Residuals, learn_noise
from cssam.methods.joint.rates import list_rates, local_rates


@given(seed=st.integers(0, 1000), dimensions=st.integers(1, 12), degrees=st.integers(1, 20))
def test_likelihoods_are_those_of_multivariate_t_mixtures(seed, dimensions, degrees):
    rng = np.random.default_rng(seed)
    degrees = 2 * degrees + dimensions % 2
    values, trend = rng.normal(size=(dimensions, 19)), 0.7
    whiteners = np.eye(dimensions) + rng.normal(0, 0.1, (2, dimensions, dimensions))
    noise = Noise(np.array([0.3, 0.7]), whiteners, degrees)
    traces = Traces(rng.normal(size=(dimensions, 3)), rng.normal(size=(dimensions, 2)))
    residuals = Residuals(values.astype(np.float32), np.full(19, trend, np.float32))

    found = state_likelihoods(residuals, noise, traces)

    states = [(0 * values[:, 0], 0)]
    states += [(trace, SIZE_SPREAD**2 * np.outer(trace, trace)) for trace in traces.listed.T]
    states += [(0 * values[:, 0], size**2 * traces.free @ traces.free.T) for size in FREE_SIZES]
    covariances = np.linalg.inv(whiteners.mT @ whiteners)
    expected = np.array(
        [
            logsumexp(
                [
                    multivariate_t.logpdf(values.T, mean, trend * (covariance + extra), degrees)
                    for covariance in covariances
                ],
                axis=0,
                b=noise.shares[:, None],
            )
            for mean, extra in states
        ]
    )
    log_found = np.log(found.states) + found.log_unit
    log_unchanged = noise.explain(found.squares)[0]
    assert log_found - log_unchanged == pytest.approx(expected - expected[0], abs=2e-3)


def test_noise_recovers_two_kinds_and_their_factors():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(15, 600))
    values[0, ::2] *= 6
    values[1, 1::2] *= 6
    values /= np.sqrt(rng.chisquare(6, 600) / 6)
    noise = learn_noise(Residuals(values.astype("f4"), np.ones(600, "f4")), rng.normal(size=600))
    variances = np.linalg.inv(noise.whiteners.mT @ noise.whiteners).diagonal(axis1=1, axis2=2)
    assert sorted(variances.argmax(axis=1)) == [0, 1]
    assert variances.max(axis=1) == pytest.approx(36, rel=0.35)
    assert 4 <= noise.degrees <= 9


def test_weights_follow_the_genes_but_for_scepticism():
    likelihoods = np.eye(3, dtype=np.float32)[:, np.repeat([0, 1, 2], [8000, 1500, 500])] + 1e-9
    expected = np.array([0.15, 0.05]) / (1 + SCEPTICISM)
    assert learn_weights(likelihoods)[1:] == pytest.approx(expected, rel=0.01)


def test_a_listed_change_is_what_mixing_would_give():
    proportions = np.random.default_rng(0).dirichlet([5, 3, 1], 20)
    changes = list_changes(proportions, standard_error=0.1)
    assert set(changes.cell_type) == {EVERY_TYPE, 0, 1, 2}
    for cell_type in range(3):
        change = np.flatnonzero(changes.cell_type == cell_type)[0]
        folds = np.where(np.arange(3) == cell_type, 2 ** changes.effect[change], 1)
        assert changes.shifts[change] == pytest.approx(np.log2(proportions @ folds))
    assert len(list_changes(proportions, 0.01).effect) > len(changes.effect)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=50))
def test_list_rates_are_running_means_of_rising_rates(false):
    false = np.array(false)
    order = np.argsort(false)
    expected = np.cumsum(false[order]) / np.arange(1, len(false) + 1)
    assert list_rates(false, order)[order] == pytest.approx(expected)
    assert list_rates(false, order[:-1])[order[-1]] == 1


def test_local_rates_undo_list_rates():
    local = np.random.default_rng(0).permutation(np.linspace(0, 0.9, 1000))
    order = np.argsort(local)
    assert local_rates(list_rates(local, order), order) == pytest.approx(local, abs=0.03)
