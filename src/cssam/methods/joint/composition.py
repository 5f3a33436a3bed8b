"""Whether genes' dependence on the proportions must be fitted away, or may count as noise.

Fitting it away is safe however the groups differ in composition, but it costs a dimension per
cell type. In a small or paired study that leaves too few to see hidden factors by. There it is
learned as noise instead, for those labellings whose groups are alike in composition.
"""

import numpy as np
from scipy.special import betaincinv

from cssam.methods.joint.model import Model, residual_basis

DIMENSIONS_PER_TYPE = 3
"""With fewer left for each that the proportions take, dimensions are scarce."""
CHANCE = 0.1
"""The share of shuffled labellings whose groups count as differing in composition."""


class Models:
    def __init__(
        self, expression: np.ndarray, proportions: np.ndarray, nuisance: np.ndarray, cases: int
    ) -> None:
        narrow = residual_basis(np.c_[proportions, nuisance])
        wide = residual_basis(np.c_[np.ones(len(nuisance)), nuisance])
        left, taken = narrow.shape[1], wide.shape[1] - narrow.shape[1]
        self._safe = self._frugal = Model(expression, proportions, narrow, cases)
        self._least_unexplained = 0.0
        if left < DIMENSIONS_PER_TYPE * taken:
            self._frugal = Model(expression, proportions, wide, cases)
            self._least_unexplained = betaincinv(left / 2, taken / 2, CHANCE)

    def choose(self, is_case: np.ndarray) -> Model:
        """By the share of the labels' variance that the proportions leave unexplained."""
        left, whole = (np.sum((is_case @ model.basis) ** 2) for model in (self._safe, self._frugal))
        return self._frugal if left > self._least_unexplained * whole else self._safe
