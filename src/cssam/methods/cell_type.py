"""csSAM's test of each cell type."""

import numpy as np

from cssam.methods.comparison import Comparison
from cssam.methods.deconvolve import group_profiles
from cssam.methods.error_weights import ErrorWeights
from cssam.methods.gene_test import GeneList, GeneTest
from cssam.methods.group_fits import Fits, shared_fitter
from cssam.methods.sam import sam_statistics


class CellType(GeneTest):
    def __init__(self, comparison: Comparison) -> None:
        self.lists = tuple(GeneList(cell_type) for cell_type in comparison.cell_types)
        self._comparison = comparison
        self._fitter = shared_fitter(comparison)
        self._weights = ErrorWeights(comparison, np.eye(len(self.lists)), _mean_of_variances)

    def statistics(self, labellings: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        fits = self._fitter.differences(labellings, precision, self._comparison.clip)
        weights = self._weights(fits, labellings)
        return sam_statistics(fits, weights, self._fitter.features, centre=True)

    def describe(self, is_case: np.ndarray) -> dict[str, np.ndarray]:
        profiles = group_profiles(
            self._comparison.expression, self._comparison.proportions, is_case
        )
        floor = 0 if self._comparison.clip else -np.inf
        return {group: np.maximum(profile, floor) for group, profile in profiles.items()}


def _mean_of_variances(fits: Fits) -> np.ndarray:
    """s^2 = (n1 se1^2 + n2 se2^2) / n."""
    return fits.profile_variances() * (fits.sizes / fits.sizes[0].sum())[:, :, None]
