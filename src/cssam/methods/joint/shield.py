"""Keep a broad or strong real change from being learned as noise.

To a fit without the labels, many genes that follow the labels look like a hidden factor. But a
true factor knows nothing of the labels. So a factor that lines up with them better than factors
commonly do with shuffled labels is weakened, until it no longer does.
"""

from dataclasses import replace

import numpy as np

from cssam.methods.joint.changes import traces_of
from cssam.methods.joint.noise import Noise

SHUFFLES = 100
CHANCE = 0.2
"""The share of shuffles that would have a factor weakened."""
HIGHEST_FLOOR = 0.9


class Shield:
    def __init__(self, noise: Noise, basis: np.ndarray, shifts: np.ndarray, cases: int) -> None:
        """Guard any mix of `shifts` (samples x changes). `basis` is samples x dimensions.

        Only the count of cases is known, not who they are.
        """
        self._basis, self._shifts = basis, shifts
        roots, precisions = self._standardize(noise)
        rng = np.random.default_rng(0)
        shuffles = (rng.permutation(len(basis)) < cases for _ in range(SHUFFLES))
        least = [_along(precisions, roots @ traces_of(shifts, each, basis))[0] for each in shuffles]
        self._floors = np.minimum(np.quantile(least, CHANCE, axis=0)[:, :1], HIGHEST_FLOOR)

    def apply(self, noise: Noise, is_case: np.ndarray) -> Noise:
        roots, precisions = self._standardize(noise)
        along, axes = _along(precisions, roots @ traces_of(self._shifts, is_case, self._basis))
        lacking = np.maximum(self._floors - along, 0)
        if not lacking.any():
            return noise
        # Factors are where the precision is under 1. What comes back is the factor as a whole, not
        # just its part along the labels: cases seldom respond exactly as their proportions say.
        values, vectors = np.linalg.eigh(precisions)
        factors = vectors * np.maximum(1 - values, 0)[:, None, :] @ (vectors.mT @ axes)
        overlap = np.maximum(np.sum(factors * axes, axis=1), 1 - HIGHEST_FLOOR)
        restored = precisions + factors * (lacking / overlap**2)[:, None, :] @ factors.mT
        return replace(noise, whiteners=np.linalg.cholesky(restored).mT @ roots)

    def _standardize(self, noise: Noise) -> tuple[np.ndarray, np.ndarray]:
        """Whiteners for samples that are as noisy but independent, and the precision after them."""
        by_sample = np.sum((noise.whiteners @ self._basis.T) ** 2, axis=1)
        by_sample /= np.maximum(np.sum(self._basis**2, axis=1), 1e-12)
        roots = np.linalg.cholesky(self._basis.T * by_sample[:, None, :] @ self._basis).mT
        rest = noise.whiteners @ np.linalg.inv(roots)
        return roots, rest.mT @ rest


def _along(precisions: np.ndarray, traces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The precision on the principal axes within the traces' span, least first, and those axes."""
    span = np.linalg.qr(traces)[0]
    values, vectors = np.linalg.eigh(span.mT @ precisions @ span)
    return values, span @ vectors
