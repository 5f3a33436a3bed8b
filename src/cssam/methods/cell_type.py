"""csSAM's test of each cell type."""

import numpy as np

from cssam.methods.comparison import Comparison
from cssam.methods.fits.fitter import Geometry
from cssam.methods.fitted_test import FittedTest
from cssam.methods.gene_test import GeneList
from cssam.methods.sam import sam_statistics


class CellType(FittedTest):
    def __init__(self, comparison: Comparison) -> None:
        self.lists = tuple(map(GeneList, comparison.cell_types))
        each = np.eye(len(self.lists))
        super().__init__(comparison, each, each)
        if comparison.two_groups:
            self._profiles[(self._profiles < 0) & comparison.never_negative] = 0
        # Changes that go one way drag the median along, so by default the samples are centred.
        self._centre = comparison.published

    def statistics(self, labellings: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        fits = self._fitter.fit(labellings, precision, clip=True)
        weights, features = self._error_weights(fits.geometry), self._fitter.features
        return sam_statistics(fits.clipped, fits.residual_squares, weights, features, self._centre)

    def _usual_weights(self, geometry: Geometry) -> np.ndarray:
        """s^2 = (n1 se1^2 + n2 se2^2) / n."""
        shares = geometry.sizes / geometry.sizes.sum(axis=1, keepdims=True)
        return self._variances(geometry.covariances) * (shares / geometry.freedoms)[:, :, None]
