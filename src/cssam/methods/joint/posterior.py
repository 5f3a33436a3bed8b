"""From the probabilities of states to those of a change in each cell type."""

import numpy as np

from cssam.methods.joint.changes import EVERY_TYPE, Changes
from cssam.methods.joint.model import Fit
from cssam.methods.joint.noise import Noise

SHAPE_ERROR = 0.25
"""The fraction of a change that a fit which is linear in the proportions may put elsewhere."""
LEAST_DOUBT = 1e-12
"""Genes that are placed more surely than this rank by their evidence of any change."""


class Posterior:
    """`up`, `down` and `neither` are cell types x genes, and add up to 1.

    `neither` is a sum, not a difference, so that it keeps its precision when it is small.
    """

    def __init__(self, fit: Fit, changes: Changes) -> None:
        self._fit, self._changes = fit, changes
        states, weights = fit.likelihoods.states, fit.weights
        cell_types = len(changes.free_units)
        self._places = changes.cell_type == np.r_[:cell_types, EVERY_TYPE][:, None]
        listed = slice(1, 1 + len(changes.effect))
        rises, falls = self._places & (changes.effect > 0), self._places & (changes.effect < 0)
        sums = np.vstack([rises, falls]) * weights[listed] @ states[listed]
        unchanged, free = weights[0] * states[0], weights[listed.stop :] @ states[listed.stop :]
        self._changed = sums.sum(axis=0) + free
        self._total = self._changed + unchanged
        up, down = (sums / self._total).reshape(2, cell_types + 1, -1)
        unchanged, free = unchanged / self._total, free / self._total
        self.changed = self._changed / self._total
        self.unplaced = up[-1] + down[-1]
        """The probability of a plain shift, which follows no proportion."""

        self._slopes, odds = _regress_on_every_type(fit)
        against = 1 / (1 + odds)
        self._in_free = free * odds * against
        # One cell type that alone expresses a gene also shifts it plainly. So the regression's word
        # on who takes part in a plain shift is only half believed.
        self._in_plain = 0.75 - against / 2
        self.up = up[:-1] + self._in_plain * up[-1] + self._in_free * (self._slopes > 0)
        self.down = down[:-1] + self._in_plain * down[-1] + self._in_free * (self._slopes <= 0)
        elsewhere = (1 - np.eye(cell_types, dtype=np.float32)) @ (up[:-1] + down[:-1])
        self.neither = unchanged + elsewhere + (1 - self._in_plain) * self.unplaced + free * against

    def statistics(self) -> np.ndarray:
        """A signed row per cell type, from its posterior odds, and a last row for any change.

        That one is from the Bayes factor, which does not grow with how many other genes changed,
        so relabelling can give its null. Each is sqrt(2 log(1 + odds)): near a z score if large.
        """
        fit = self._fit
        log_odds = np.log(self._changed / fit.weights[1:].sum()) + fit.likelihoods.log_unit
        log_odds -= fit.noise.explain(fit.likelihoods.squares)[0]
        anywhere = np.sqrt(2 * np.maximum(log_odds, np.log1p(np.exp(log_odds.clip(-60, 60)))))
        doubt = self.neither + LEAST_DOUBT / (1 + anywhere**2)
        placed = np.sqrt(2 * np.log1p((self.up + self.down) / doubt))
        return np.vstack([np.copysign(placed, self.up - self.down), anywhere])

    def effects(self) -> np.ndarray:
        """The mean log2 fold change inside each cell type, supposing that it changed there."""
        fit, changes = self._fit, self._changes
        listed = slice(1, 1 + len(changes.effect))
        sized = self._places * changes.effect * fit.weights[listed] @ fit.likelihoods.states[listed]
        sized /= self._total
        free = self._in_free * self._slopes * changes.free_units[:, None]
        return (sized[:-1] + self._in_plain * sized[-1] + free) / (self.up + self.down)


def _regress_on_every_type(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """A ridge regression on the free changes: its slopes, and the odds that each is not 0."""
    noise, traces = fit.noise, fit.traces.free
    precision = np.tensordot(noise.shares, noise.whiteners.mT @ noise.whiteners, 1)
    pooled = Noise(np.ones(1), np.linalg.cholesky(precision).T[None], noise.degrees)
    covariance = np.linalg.inv(traces.T @ precision @ traces + np.eye(traces.shape[1]))
    scores = (traces.T @ precision).astype(np.float32) @ fit.residuals.values
    slopes = covariance.astype(np.float32) @ scores
    left = pooled.squares(fit.residuals)[0] - np.einsum("kg,kg->g", slopes, scores)
    variance = np.maximum(left, noise.degrees * fit.residuals.trend) / (2 * noise.power)
    # Savage and Dickey's ratio: the prior's density at 0 over the posterior's.
    squared = slopes**2
    size = squared.sum(axis=0)
    spread = np.diag(covariance).astype(np.float32)[:, None] * variance + SHAPE_ERROR**2 * size
    return slopes, np.sqrt(spread / (variance + size)) * np.exp(squared / spread / 2)
