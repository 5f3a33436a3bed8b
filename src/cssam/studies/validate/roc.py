"""How well a score ranks the true cases first."""

from typing import NamedTuple

import numpy as np


class Roc(NamedTuple):
    false_positive_rate: np.ndarray
    true_positive_rate: np.ndarray

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.true_positive_rate, self.false_positive_rate))


def roc_curve(score: np.ndarray, truth: np.ndarray) -> Roc:
    """A point per distinct score, so that ties count as half. `truth` must hold both values."""
    _, level = np.unique(-score, return_inverse=True)
    false, true = (np.cumsum(np.bincount(level, side)) for side in (~truth, truth))
    return Roc(np.r_[0, false / false[-1]], np.r_[0, true / true[-1]])
