"""Each cell type's two deconvolved profiles, unclipped, scored as if they were two arrays."""

import numpy as np

from cssam.methods.comparison import Comparison
from cssam.methods.deconvolve import deconvolve
from cssam.methods.normal_scores.observed import Observed
from cssam.methods.normal_scores.ranks import normal_scores
from cssam.methods.normal_scores.replicates import fit_noise
from cssam.methods.normal_scores.spread import Slices


class Profiles:
    def __init__(self, comparison: Comparison, decreasing: bool) -> None:
        self._decreasing = decreasing
        expression = comparison.expression + comparison.offsets[:, None]
        cell_types = len(comparison.cell_types)
        expression -= (
            comparison.nuisance @ np.linalg.pinv(comparison.known)[cell_types:] @ expression
        )
        self._is_case, self._proportions = comparison.contrast > 0, comparison.proportions
        self._levels = expression.mean(axis=0)
        # Without its level, a feature keeps its precision, and a constant one stays exactly so.
        rest = expression - self._levels
        self._rest = {np.float64: rest, np.float32: rest.astype(np.float32)}

    def scores(self, labellings: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        """Labellings x cell types x features."""
        sliced = (map(self._slice, self.pairs(row > 0, precision)) for row in labellings)
        return np.array(
            [[slices.scores(contrast[None])[0] for _, contrast, slices in row] for row in sliced]
        )

    def pairs(self, is_case: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        """Cell types x (reference, case) x features."""
        members = np.array([~is_case, is_case])[..., None]
        solvers = np.linalg.pinv(members * self._proportions).swapaxes(0, 1)
        profiles = solvers.reshape(-1, len(is_case)).astype(precision) @ self._rest[precision]
        profiles += self._levels.astype(precision)
        return profiles.reshape(len(solvers), 2, -1)

    def _slice(self, pair: np.ndarray) -> tuple[np.ndarray, np.ndarray, Slices]:
        (reference, case), tie_variance = normal_scores(pair)
        intensity = (reference + case) / 2
        slices = Slices(intensity, tie_variance, self._decreasing)
        return intensity, (case - reference) * 0.5**0.5, slices

    def observe(self) -> list[Observed]:
        is_case, proportions = self._is_case, self._proportions
        reference_errors, case_errors = (
            deconvolve(self._rest[np.float64][members], proportions[members])[1]
            for members in (~is_case, is_case)
        )
        variances = reference_errors**2 + case_errors**2
        freedom = np.full(len(self._levels), len(is_case) - 2 * proportions.shape[1])
        observed = []
        for pair, variance in zip(self.pairs(is_case, np.float64), variances, strict=True):
            intensity, contrast, slices = self._slice(pair)
            noise = fit_noise(variance, freedom, slices)
            p = noise.two_sided_p(pair[1] - pair[0]) if noise else None
            observed.append(Observed(intensity, slices.standardise(contrast), 2**0.5, 0.5, p))
        return observed
