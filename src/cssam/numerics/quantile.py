"""Quantile normalisation: give every array the same distribution of values."""

import numpy as np


def quantile_normalize(values: np.ndarray) -> np.ndarray:
    """Features x samples, each column moved onto the mean distribution. NaN stays NaN."""
    columns = np.ascontiguousarray(values.T, dtype=np.float64)
    target = np.zeros(len(values))
    for column in columns:
        target += _stretch(np.sort(column[~np.isnan(column)]), len(target))
    target /= len(columns)
    result = np.full_like(columns, np.nan)
    for column, row in zip(columns, result, strict=True):
        present = ~np.isnan(column)
        row[present] = assign_quantiles(column[present], target)
    return result.T


def match_quantiles(values: np.ndarray, anchors: np.ndarray) -> None:
    """Bend each column, in place, by the curve that gives its `anchors` the mean distribution."""
    bins = np.array_split(np.sort(anchors, axis=0), np.clip(len(anchors) // 50, 3, 40))
    knots = np.array([rows.mean(axis=0) for rows in bins])
    target, middle = knots.mean(axis=1), len(knots) // 2
    for column, own in zip(values.T, knots.T, strict=True):
        bent = np.interp(column, own, target)
        # Beyond the anchors, the curve goes on with the slope of its nearer half.
        for end, beyond in ((0, np.minimum), (-1, np.maximum)):
            run = own[end] - own[middle]
            slope = (target[end] - target[middle]) / run if run else 1.0
            bent += slope * beyond(column - own[end], 0)
        column[:] = bent


def assign_quantiles(column: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Replace each value by the sorted `target`'s at its rank."""
    _, _, ranks, level_of = rank_levels(column)
    return at_ranks(target, ranks * ((len(target) - 1) / max(len(column) - 1, 1)))[level_of]


def rank_levels(column: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The distinct values, their counts and their mean ranks from 0; and each value's level."""
    levels, level_of, counts = np.unique(column, return_inverse=True, return_counts=True)
    return levels, counts, np.cumsum(counts) - (counts + 1) / 2, level_of


def _stretch(ordered: np.ndarray, length: int) -> np.ndarray:
    if len(ordered) == length:
        return ordered
    return at_ranks(ordered, np.linspace(0, len(ordered) - 1, length))


def at_ranks(ordered: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    below = ranks.astype(np.intp)
    above = np.minimum(below + 1, len(ordered) - 1)
    return ordered[below] + (ranks - below) * (ordered[above] - ordered[below])
