"""Least squares of expression on cell proportions."""

import numpy as np


def deconvolve(expression: np.ndarray, proportions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unclipped profiles and their standard errors, each cell types x features."""
    samples, cell_types = proportions.shape
    solver = np.linalg.pinv(proportions)
    profiles = solver @ expression
    variance = ((expression - proportions @ profiles) ** 2).sum(axis=0) / (samples - cell_types)
    return profiles, np.sqrt(np.outer((solver**2).sum(axis=1), variance))


def group_profiles(
    expression: np.ndarray, proportions: np.ndarray, is_case: np.ndarray
) -> dict[str, np.ndarray]:
    """Each group's unclipped profiles, under the names of the gene table's columns."""
    return {
        name: np.linalg.pinv(proportions[members]) @ expression[members]
        for name, members in (("reference", ~is_case), ("case", is_case))
    }
