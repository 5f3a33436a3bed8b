"""csSAM's test of a change in any cell type: the sum of the cell types' squared t statistics."""

import numpy as np

from cssam.methods.adjusted import MeanCompositionTest
from cssam.methods.comparison import Comparison
from cssam.methods.error_weights import ErrorWeights
from cssam.methods.gene_test import GeneList
from cssam.methods.group_fits import Fits
from cssam.numerics.lanes import WIDTH, kernel, load, multiply_add, store, zeros_like
from cssam.numerics.memory import aligned


class Omnibus(MeanCompositionTest):
    lists = (GeneList(two_sided=False),)

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        each_cell_type = np.eye(len(comparison.cell_types))
        self._weights = ErrorWeights(comparison, each_cell_type, Fits.profile_variances)

    def statistics(self, labellings: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        fits = self._fitter.fit(labellings, precision)
        count, _, _, width = fits.shifts.shape
        weights = self._weights(fits, labellings)
        statistics = aligned((count, 1, width), precision)
        _sum_squares(fits.shifts, fits.residual_squares, weights.astype(precision), statistics)
        return statistics[:, :, : self._fitter.features]


@kernel
def _sum_squares(
    shifts: np.ndarray, residual_squares: np.ndarray, weights: np.ndarray, statistics: np.ndarray
) -> None:
    count, _, cell_types, width = shifts.shape
    for labelling in range(count):
        own, squares = shifts[labelling], residual_squares[labelling]
        for start in range(0, width, WIDTH):
            reference, case = load(squares, start), load(squares, width + start)
            total = zeros_like(shifts)
            for k in range(cell_types):
                at = k * width + start
                difference = load(own, cell_types * width + at) - load(own, at)
                variance = reference * weights[labelling, 0, k]
                variance = multiply_add(case, weights[labelling, 1, k], variance)
                total = multiply_add(difference, difference / variance, total)
            store(statistics, labelling * width + start, total)
