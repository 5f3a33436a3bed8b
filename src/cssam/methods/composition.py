"""Whether the groups differ in composition, and how precisely each cell type is measured."""

import numpy as np
from scipy.special import stdtr

from cssam.methods.deconvolve import deconvolve


def welch_tests(proportions: np.ndarray, is_case: np.ndarray) -> dict[str, np.ndarray]:
    """Per cell type: each group's mean, Welch's t and its two-sided p-value."""
    groups = proportions[~is_case], proportions[is_case]
    reference, case = (group.mean(axis=0) for group in groups)
    freedoms = np.array([[len(group) - 1] for group in groups])
    squares = np.array([group.var(axis=0) for group in groups])
    # One sample, or no spread at all, leaves nothing to test: NaN.
    with np.errstate(divide="ignore", invalid="ignore"):
        variances = squares / freedoms
        statistic = (case - reference) / np.sqrt(variances.sum(axis=0))
        freedom = variances.sum(axis=0) ** 2 / (variances**2 / freedoms).sum(axis=0)
    p = 2 * stdtr(freedom, -np.abs(statistic))
    return {"reference": reference, "case": case, "statistic": statistic, "p": p}


def difference_errors(
    expression: np.ndarray, proportions: np.ndarray, is_case: np.ndarray
) -> np.ndarray:
    """Per cell type, the median over features of the standard error of case minus reference."""
    errors = (deconvolve(expression[group], proportions[group])[1] for group in (~is_case, is_case))
    return np.median(np.hypot(*errors), axis=1)
