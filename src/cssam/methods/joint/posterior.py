"""The ways in which a gene may have changed, and how probable each is.

In a state, some cell types change by amounts drawn from a normal distribution. The amounts and the
gene's variance integrate out in closed form.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cssam.methods.joint.evidence import Evidence, invert
from cssam.methods.joint.mixture import learn_weights, relative_likelihoods

SIZES = (1.5, 4.5, 13.5)
"""Standard deviations of a change, in those of the typical gene's noise."""
CORRELATIONS = (0.95, 0.6, 0.0)
"""Between cell types' changes, where all of them change."""
ALONE, TOGETHER, UNEXPECTED = 0.9, 0.87, 0.85
"""Discounts for one cell type, all, and one with shares that are not the gene's own.

A richer account of the changes must fit clearly better to be learned.
"""
SCEPTICISM = 0.1
"""Made-up unchanged genes per real gene. Correlated noise then cannot pass for faint changes."""
PRESUMED = 0.8
"""That the cell type with most of a gene's RNA takes part in a change of several."""
ALL = slice(None)


class State(NamedTuple):
    shares: int
    """Which of the evidence's shares hold."""
    cell_types: slice
    precision: np.ndarray
    """The inverse of the changes' covariance."""
    log_volume: float
    """The log determinant of that covariance."""
    discount: float


def list_states(cell_types: int, shares: int) -> list[State]:
    """All but the state of no change."""
    alone = [
        _state(which, slice(k, k + 1), np.array([[size**2]]), UNEXPECTED if which else ALONE)
        for which in range(shares)
        for k in range(cell_types)
        for size in SIZES
    ]
    together = [
        _state(0, ALL, size**2 * (correlation + (1 - correlation) * np.eye(cell_types)), TOGETHER)
        for correlation in CORRELATIONS
        for size in SIZES
    ]
    # Methylation, whose features all have the same shares, may also move two ways at once.
    opposed = [
        _state(0, slice(a, b + 1, b - a), size**2 * np.array([[1, -0.8], [-0.8, 1]]), TOGETHER)
        for a, b in combinations(range(cell_types if shares == 1 else 0), 2)
        for size in SIZES
    ]
    return alone + together + opposed


def _state(shares: int, cell_types: slice, covariance: np.ndarray, discount: float) -> State:
    precision = np.linalg.inv(covariance).astype(np.float32)[..., None]
    return State(shares, cell_types, precision, float(np.linalg.slogdet(covariance)[1]), discount)


class Posterior:
    def __init__(
        self, evidence: Evidence, states: list[State], weights: np.ndarray | None = None
    ) -> None:
        """Without `weights`, the states' prior probabilities are learned from these genes."""
        self._evidence, self._states = evidence, states
        self._fits = [_fit(evidence, state) for state in states]
        logs = np.array([np.zeros_like(evidence.squares), *(fit.log_odds for fit in self._fits)])
        likelihoods = relative_likelihoods(logs)
        if weights is None:
            made_up = np.r_[SCEPTICISM * logs.shape[1], np.full(len(states), 3 / len(states))]
            discounts = np.array([1, *(state.discount for state in states)])
            weights = learn_weights(likelihoods, made_up, 40, discounts)
        self.weights = weights
        likelihoods *= weights[:, None]
        total = likelihoods.sum(axis=0)
        self.unchanged, *self._probabilities = likelihoods / total
        self.log_odds = np.log(likelihoods[1:].sum(axis=0)) + logs.max(axis=0) - np.log(weights[0])
        """Of any change. It still ranks the genes whose probability rounds to 1."""

    def unexplained(self) -> np.ndarray:
        """The expected share of each gene's sum of squares that its change leaves."""
        return self.unchanged + sum(probability * fit.left for _, fit, probability in self._each())

    def means(self) -> np.ndarray:
        """Shares x cell types x genes: the expected changes."""
        means = np.zeros_like(self._evidence.scores)
        for state, fit, probability in self._each():
            means[state.shares, state.cell_types] += probability * fit.means
        return means

    def chances(self, shares: np.ndarray) -> np.ndarray:
        """The probabilities of a rise and of a fall: 2 x cell types x genes.

        A change in all cell types cannot be told from one in most. So each takes part for certain
        only on evidence of its own, and otherwise the less, the less of the RNA it holds.
        """
        signs = np.array([1, -1], np.float32)[:, None, None]
        alone, together = np.zeros((2, 2, *self._evidence.scores[0].shape), np.float32)
        for state, fit, probability in self._each():
            # The logistic curve is close to the normal one, and several times as quick.
            signed = probability * expit(1.7 * signs * fit.means / np.sqrt(fit.variances))
            (together if state.cell_types == ALL else alone)[:, state.cell_types] += signed
        free = _fit(self._evidence, _state(0, ALL, np.eye(len(shares)) * SIZES[1] ** 2, 1))
        own = expit(((signs * free.means).clip(0) ** 2 / free.variances - 4) / 2)
        presumed = PRESUMED * (shares / shares.max(axis=0)) ** 0.3
        return alone + together * (presumed + (1 - presumed) * own)

    def effects(self) -> np.ndarray:
        """Cell types x genes: the expected change, supposing that there is one."""
        totals = np.zeros_like(self._evidence.scores[0])
        for state, _, probability in self._each():
            totals[state.cell_types] += probability
        return self.means().sum(axis=0) / totals

    def together(self) -> np.ndarray:
        """The probability that every cell type changed."""
        return np.sum([each for state, _, each in self._each() if state.cell_types == ALL], axis=0)

    def _each(self) -> zip[tuple[State, _Fit, np.ndarray]]:
        return zip(self._states, self._fits, self._probabilities, strict=True)


class _Fit(NamedTuple):
    means: np.ndarray
    variances: np.ndarray
    left: np.ndarray
    log_odds: np.ndarray


def _fit(evidence: Evidence, state: State) -> _Fit:
    rows = state.cell_types
    scores = evidence.scores[state.shares][rows]
    information = evidence.information[state.shares][rows, rows]
    inverse, log_determinant = invert(information + state.precision)
    means = np.einsum("klg,lg->kg", inverse, scores)
    left = (1 - np.einsum("kg,kg->g", means, scores) / evidence.squares).clip(1e-5)
    widening = log_determinant + state.log_volume
    variances = np.einsum("kkg->kg", inverse) * (left * evidence.squares / evidence.freedom)
    return _Fit(
        means, variances.clip(1e-12), left, -(evidence.freedom * np.log(left) + widening) / 2
    )
