"""Replace each array's values by the normal quantiles of their ranks."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

NORMAL_QUARTILE = float(ndtri(0.75))


class Ranked(NamedTuple):
    values: np.ndarray
    """Arrays x features. A missing value stays NaN."""
    tie_variance: np.ndarray
    """Per feature, the mean variance of the scores that its tied values might have had."""


def normal_scores(arrays: np.ndarray) -> Ranked:
    """The inverse normal of rank / (count + 1) within each row, with ties at their mean rank."""
    scores = np.full_like(arrays, np.nan, order="C")
    tie_variance = np.zeros(arrays.shape[1], arrays.dtype)
    for row, row_scores in zip(arrays, scores, strict=True):
        order = _order_of_present(row)
        count = len(order)
        row_scores[order] = _untied_scores(count)
        ordered = row[order]
        edges = np.diff(ordered[1:] == ordered[:-1], prepend=False, append=False)
        first, last = np.flatnonzero(edges).reshape(-1, 2).T
        sizes = last - first + 1
        lower, middle, upper = ndtri(
            (first + 0.5 + np.outer([0.25, 0.5, 0.75], sizes)) / (count + 1)
        )
        tied = order[np.arange(sizes.sum()) + np.repeat(last + 1 - sizes.cumsum(), sizes)]
        row_scores[tied] = np.repeat(middle, sizes)
        tie_variance[tied] += np.repeat(((upper - lower) / (2 * NORMAL_QUARTILE)) ** 2, sizes)
    return Ranked(scores, tie_variance / len(arrays))


def ascending_order(values: np.ndarray) -> np.ndarray:
    """`np.argsort`. For float32 it sorts each value joined to its place, which is twice as fast."""
    if values.dtype != np.float32:
        return np.argsort(values)
    bits = values.view(np.int32)
    keys = (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64)  # negative floats count downwards
    keys <<= 32
    keys |= np.arange(len(values))
    keys.sort()
    return keys & 0xFFFFFFFF


def _order_of_present(row: np.ndarray) -> np.ndarray:
    # NumPy's vectorised sort is not used on an array that holds NaN.
    missing = np.isnan(row)
    return ascending_order(np.where(missing, np.inf, row))[: len(row) - np.count_nonzero(missing)]


@lru_cache(maxsize=2)
def _untied_scores(count: int) -> np.ndarray:
    return ndtri(np.arange(1, count + 1) / (count + 1))
