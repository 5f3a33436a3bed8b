"""SAM on the bulk values, blind to composition."""

import numpy as np

from cssam.methods.comparison import Comparison
from cssam.methods.fits.fitter import Geometry
from cssam.methods.fitted_test import FittedTest
from cssam.methods.gene_test import GeneList
from cssam.methods.sam import sam_statistics
from cssam.numerics.lanes import WIDTH, kernel, load, multiply_add, store, zeros_like
from cssam.numerics.memory import aligned


class WholeTissue(FittedTest):
    """The effect at the mean composition, which for the tissue is that of its one column."""

    lists = (GeneList(),)

    def __init__(self, comparison: Comparison) -> None:
        composition = comparison.proportions.mean(axis=0, keepdims=True)
        super().__init__(comparison, composition, composition)
        self._fitter.keeps_effects = True

    def statistics(self, labellings: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        fits = self._fitter.fit(labellings, precision)
        effects = aligned((len(labellings), 1, fits.effects.shape[2]), precision)
        _mix(fits.effects, self._mixes[0].astype(precision), effects)
        weights = self._error_weights(fits.geometry)
        return sam_statistics(effects, fits.residual_squares, weights, self._fitter.features)

    def _usual_weights(self, geometry: Geometry) -> np.ndarray:
        """Of the pooled variance."""
        pooled = self._variances(geometry.covariances.sum(axis=1))
        return np.stack([pooled / geometry.freedoms.sum(axis=1, keepdims=True)] * 2, axis=1)


@kernel
def _mix(effects: np.ndarray, composition: np.ndarray, mixed: np.ndarray) -> None:
    count, cell_types, width = effects.shape
    for labelling in range(count):
        for start in range(0, width, WIDTH):
            total = zeros_like(effects)
            for k in range(cell_types):
                effect = load(effects, (labelling * cell_types + k) * width + start)
                total = multiply_add(effect, composition[k], total)
            store(mixed, labelling * width + start, total)
