"""SAM on the bulk values, blind to composition."""

import numpy as np

from cssam.methods.comparison import Comparison
from cssam.methods.gene_test import GeneList, GeneTest
from cssam.methods.group_fits import GroupFitter
from cssam.methods.sam import sam_statistics


class WholeTissue(GeneTest):
    needs_proportions = False
    lists = (GeneList(),)

    def __init__(self, comparison: Comparison) -> None:
        self._expression = comparison.expression
        centred = self._expression - np.median(self._expression, axis=1, keepdims=True)
        # A group's mean is its profile in a tissue of one cell type.
        self._fitter = GroupFitter(centred, np.ones((len(centred), 1)))

    def statistics(self, labellings: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        fits = self._fitter.differences(labellings, precision, clip=False)
        factors = fits.variance_factors
        weights = (factors + factors[:, ::-1]) / (labellings.shape[1] - 2)
        return sam_statistics(fits, weights, self._fitter.features, centre=False)

    def describe(self, is_case: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "reference": self._expression[~is_case].mean(axis=0, keepdims=True),
            "case": self._expression[is_case].mean(axis=0, keepdims=True),
        }
