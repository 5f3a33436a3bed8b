"""csSAM's test of a change in any cell type: the sum of the cell types' squared t statistics."""

import numpy as np

from cssam.methods.comparison import Comparison
from cssam.methods.fits.fitter import Geometry
from cssam.methods.fitted_test import FittedTest
from cssam.methods.gene_test import GeneList
from cssam.numerics.lanes import WIDTH, kernel, load, multiply_add, store, zeros_like
from cssam.numerics.memory import aligned


class Omnibus(FittedTest):
    lists = (GeneList(two_sided=False),)

    def __init__(self, comparison: Comparison) -> None:
        composition = comparison.proportions.mean(axis=0, keepdims=True)
        super().__init__(comparison, np.eye(len(comparison.cell_types)), composition)
        self._fitter.keeps_effects = True

    def statistics(self, labellings: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        fits = self._fitter.fit(labellings, precision)
        weights = np.ascontiguousarray(self._error_weights(fits.geometry), precision)
        statistics = aligned((len(labellings), 1, fits.effects.shape[2]), precision)
        _sum_squares(fits.effects, fits.residual_squares, weights, statistics)
        return statistics[:, :, : self._fitter.features]

    def _usual_weights(self, geometry: Geometry) -> np.ndarray:
        """s^2 = se1^2 + se2^2."""
        return self._variances(geometry.covariances) / geometry.freedoms[:, :, None]


@kernel
def _sum_squares(
    effects: np.ndarray, residual_squares: np.ndarray, weights: np.ndarray, statistics: np.ndarray
) -> None:
    count, cell_types, width = effects.shape
    for labelling in range(count):
        own, squares = effects[labelling], residual_squares[labelling]
        for start in range(0, width, WIDTH):
            reference, case = load(squares, start), load(squares, width + start)
            total = zeros_like(effects)
            for k in range(cell_types):
                effect = load(own, k * width + start)
                variance = reference * weights[labelling, 0, k]
                variance = multiply_add(case, weights[labelling, 1, k], variance)
                total = multiply_add(effect, effect / variance, total)
            store(statistics, labelling * width + start, total)
