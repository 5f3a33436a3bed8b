"""Fold changes that exist for negative values too, and need no normalisation."""

import numpy as np
from scipy.special import ndtr, ndtri

_SCORES = np.linspace(-5, 5, 1001)
_LARGEST_LOG2_FOLD = 100  # a rare cell type's profile can be wild


def fold_changes(ends: np.ndarray, arrays: np.ndarray, linear: bool) -> np.ndarray:
    """Case over reference, with both normal scores read back from the average array."""
    present = (array[~np.isnan(array)] for array in arrays)
    average = np.mean([_values_at_scores(array) for array in present if len(array)], axis=0)
    if linear:
        average = np.log2(np.maximum(average, _detection_limit(average)))
    reference, case = np.interp(ends, _SCORES, average)
    return np.exp2(np.clip(case - reference, -_LARGEST_LOG2_FOLD, _LARGEST_LOG2_FOLD))


def _values_at_scores(array: np.ndarray) -> np.ndarray:
    ranks = np.arange(1, len(array) + 1)
    return np.interp(ndtr(_SCORES) * (len(array) + 1), ranks, np.sort(array))


def _detection_limit(average: np.ndarray) -> float:
    """Negative values are all noise, so a positive one of their median size may be no more."""
    if average[0] < 0:
        negative_share = ndtr(_SCORES[average < 0][-1])
        return -np.interp(ndtri(negative_share / 2), _SCORES, average)
    return average[np.argmax(average > 0)] or 1.0
