"""Least squares in which each feature uses the samples that it has."""

import numpy as np

_VALUES_PER_SOLVE = 4_000_000
_RIDGE = 1e-10  # a feature may lack every sample that some column rests on


def orthonormal_basis(*columns: np.ndarray) -> np.ndarray:
    """Samples x directions that span a constant and the given columns."""
    design = np.column_stack([np.ones(len(columns[0])), *columns])
    lengths = np.linalg.norm(design, axis=0)
    directions, sizes, _ = np.linalg.svd(design[:, lengths > 0] / lengths[lengths > 0], False)
    return directions[:, sizes > 1e-8]


def residuals(values: np.ndarray, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Samples x features after the fit to `basis`, 0 where NaN, and each feature's freedom."""
    samples, directions = basis.shape
    present = ~np.isnan(values)
    rest = np.where(present, values, 0.0)
    loadings = basis.T @ rest
    incomplete = np.flatnonzero(~present.all(axis=0))
    freedom = np.full(values.shape[1], samples - directions)
    step = max(1, _VALUES_PER_SOLVE // directions**2)
    for start in range(0, len(incomplete), step):
        chosen = incomplete[start : start + step]
        products = (basis[:, :, None] * basis[:, None, :]).reshape(samples, -1)
        grams = (present[:, chosen].T @ products).reshape(-1, directions, directions)
        inverses = np.linalg.inv(grams + _RIDGE * np.eye(directions))
        loadings[:, chosen] = np.einsum("fij,jf->if", inverses, loadings[:, chosen])
        ranks = np.rint(directions - _RIDGE * np.einsum("fii->f", inverses))
        freedom[chosen] = present[:, chosen].sum(axis=0) - ranks
    rest -= basis @ loadings
    rest *= present
    return rest, freedom
