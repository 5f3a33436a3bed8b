"""The joint model: prepared without the labels, and then fitted to any labelling."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cssam.core.errors import InputError
from cssam.methods.joint.changes import list_changes, traces_of
from cssam.methods.joint.likelihood import Likelihoods, Traces, state_likelihoods
from cssam.methods.joint.noise import Noise, Residuals, learn_noise, refit_noise, variance_trend
from cssam.methods.joint.shield import Shield

GENES_PER_PART = 32_768
"""Genes are dealt into parts of at most this many, and the first part teaches the rest."""
SCEPTICISM = 0.3
"""Made-up unchanged genes per real gene. Correlated noise then cannot pass for faint changes."""
MADE_UP_CHANGES = 3.0
"""Made-up changed genes, spread over the states, so that no state's weight reaches 0."""
MOST_ROUNDS = 50
MOST_REFITS = 3
REFIT_SHARE = 0.002
"""The share of changed genes below which they hardly bend the noise."""


class Fit(NamedTuple):
    """One part of the genes, under one labelling."""

    genes: np.ndarray
    residuals: Residuals
    noise: Noise
    traces: Traces
    likelihoods: Likelihoods
    weights: np.ndarray
    """The learned prior probability of each state."""


class Model:
    def __init__(
        self, expression: np.ndarray, proportions: np.ndarray, basis: np.ndarray, cases: int
    ) -> None:
        """`expression` is samples x features, in log2. `basis` is from `residual_basis`."""
        self.basis = basis
        values, intensity = basis.T @ expression, expression.mean(axis=0)
        # A gene that the known columns explain to rounding error can show nothing more.
        varies = np.flatnonzero(np.linalg.norm(values, axis=0) > 1e-5 * (1 + abs(intensity)))
        if not len(varies):
            raise InputError(
                "Cell types, covariates and blocks explain all of the variation, which leaves none "
                "for the joint test. Merge cell types, drop covariates, or take it out of `tests`."
            )
        trend = np.ones(len(intensity), np.float32)
        trend[varies] = variance_trend(values[:, varies], intensity[varies])
        parts = -(-len(varies) // GENES_PER_PART)
        self._parts = [
            (genes, Residuals(np.ascontiguousarray(values[:, genes], np.float32), trend[genes]))
            for genes in (varies[part::parts] for part in range(parts))
        ]
        teachers, residuals = self._parts[0]
        self._noise = learn_noise(residuals, intensity[teachers])
        # Chance lines a factor up with some mix of the cell types far more easily than with the
        # labels alone, so a shield of their own catches cases that respond unevenly.
        guarded = np.ones((len(basis), 1)), proportions
        self._shields = [Shield(self._noise, basis, shifts, cases) for shifts in guarded]

        precision = self._noise.shares @ np.sum(self._noise.whiteners**2, axis=(1, 2)) / len(values)
        information = precision * cases * (1 - cases / len(expression))
        self.changes = list_changes(proportions, standard_error=information**-0.5)
        self._free_shifts = proportions * self.changes.free_units

    def fit(self, is_case: np.ndarray) -> Iterator[Fit]:
        """Each part in turn. Its likelihoods last only until the next is asked for."""
        shifts = self.changes.shifts.T, self._free_shifts
        traces = Traces(*(traces_of(each, is_case, self.basis) for each in shifts))
        (teachers, residuals), *others = self._parts
        noise = self._noise
        for refits_left in range(MOST_REFITS, -1, -1):
            for shield in self._shields:
                noise = shield.apply(noise, is_case)
            likelihoods = state_likelihoods(residuals, noise, traces)
            weights = learn_weights(likelihoods.states)
            unchanged = weights[0] * likelihoods.states[0] / (weights @ likelihoods.states)
            if not refits_left or np.mean(unchanged < 0.5) < REFIT_SHARE:
                break
            noise = refit_noise(noise, residuals, likelihoods.squares, unchanged)
        yield Fit(teachers, residuals, noise, traces, likelihoods, weights)
        for genes, residuals in others:
            likelihoods = state_likelihoods(residuals, noise, traces)
            yield Fit(genes, residuals, noise, traces, likelihoods, weights)


def residual_basis(known: np.ndarray) -> np.ndarray:
    """Samples x dimensions: orthonormal axes of all that the known columns cannot explain."""
    return np.linalg.svd(known)[0][:, np.linalg.matrix_rank(known) :]


def learn_weights(likelihoods: np.ndarray) -> np.ndarray:
    """EM for the states' prior probabilities. It ends when under half a gene moves in a round."""
    states, genes = likelihoods.shape
    made_up = np.full(states, MADE_UP_CHANGES / (states - 1), np.float32)
    made_up[0] = SCEPTICISM * genes + 10 * MADE_UP_CHANGES
    counts = made_up.copy()
    counts[0] += genes
    for _ in range(MOST_ROUNDS):
        previous = counts
        counts = counts * (likelihoods @ (1 / (counts @ likelihoods))) + made_up
        if abs(counts - previous)[1:].sum() < 0.5:
            break
    return counts / counts.sum()
