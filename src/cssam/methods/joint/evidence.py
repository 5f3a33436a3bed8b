"""What a gene's values say of a change in each cell type: the normal equations of least squares."""

from typing import NamedTuple

import numpy as np

from cssam.methods.joint.noise import PRIOR_FREEDOM


class Evidence(NamedTuple):
    """The lists have an item for each set of shares that a gene may have, its own first."""

    information: list[np.ndarray]
    """Cell types x cell types x genes."""
    scores: list[np.ndarray]
    """Cell types x genes."""
    squares: np.ndarray
    freedom: int


def weigh(values: np.ndarray, marks: list[np.ndarray], inflation: np.ndarray) -> Evidence:
    """From whitened values (dimensions x genes), and the marks that a unit change leaves in them.

    Marks are cell types x dimensions x genes, or x 1 where all genes have the same.
    """
    shape = len(marks[0]), len(marks[0]), values.shape[1]
    return Evidence(
        [np.broadcast_to(np.einsum("kdg,ldg->klg", each, each), shape) for each in marks],
        [np.einsum("kdg,dg->kg", each, values) for each in marks],
        (np.sum(values**2, axis=0) + PRIOR_FREEDOM) * inflation,
        len(values) + PRIOR_FREEDOM,
    )


def join(parts: list[Evidence]) -> Evidence:
    information, scores, squares, freedom = zip(*parts, strict=True)
    return Evidence(
        [np.concatenate(each, axis=-1) for each in zip(*information, strict=True)],
        [np.concatenate(each, axis=-1) for each in zip(*scores, strict=True)],
        np.concatenate(squares),
        freedom[0],
    )


def without_weightiest_sample(
    evidence: Evidence, values: np.ndarray, marks: list[np.ndarray], axes: np.ndarray
) -> Evidence:
    """Leave out of each gene the sample of greatest Cook's distance. `axes` made the values."""
    lengths = np.linalg.norm(axes, axis=0)
    samples = axes / lengths.clip(1e-3 * lengths.max())
    information, scores = evidence.information[0], evidence.scores[0]
    ridge = np.eye(len(scores), dtype=np.float32)[..., None] / 20
    rows = samples.T @ marks[0]
    pulls = np.einsum("klg,lng->kng", invert(information[..., : rows.shape[2]] + ridge)[0], rows)
    leverage = np.einsum("kng,kng->ng", pulls, rows).clip(0, 0.999)
    residuals = samples.T @ values - np.einsum("kng,kg->ng", pulls, scores)
    weightiest = samples[:, np.argmax(residuals**2 * leverage / (1 - leverage) ** 2, axis=0)]
    lost = np.einsum("dg,dg->g", weightiest, values)
    own = [np.einsum("dg,kdg->kg", weightiest, each) for each in marks]
    return Evidence(
        [each - row[:, None] * row for each, row in zip(evidence.information, own, strict=True)],
        [each - row * lost for each, row in zip(evidence.scores, own, strict=True)],
        (evidence.squares - lost**2).clip(PRIOR_FREEDOM),
        evidence.freedom - 1,
    )


def invert(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inverses and log determinants of rows x rows x genes, by sweeping all genes at once."""
    swept, log_determinant = matrices.copy(), np.zeros(matrices.shape[2], matrices.dtype)
    for row in range(len(swept)):
        pivot = swept[row, row].clip(1e-6)
        log_determinant += np.log(pivot)
        ratios = swept[row] / pivot
        swept -= swept[row][:, None] * ratios
        swept[row] = swept[:, row] = ratios
        swept[row, row] = -1 / pivot
    return -swept, log_determinant
