"""SAM's statistic, d = effect / (s + median(s)), which three of the tests share."""

import numpy as np

from cssam.numerics.lanes import (
    WIDTH,
    inner_kernel,
    kernel,
    load,
    multiply_add,
    square_root,
    store,
)
from cssam.numerics.median import median
from cssam.numerics.memory import workspace


def sam_rows(width: int, precision: type[np.floating]) -> np.ndarray:
    """Room for the standard errors, and for the search for a median."""
    return workspace("sam", (2, width + WIDTH), precision)


def sam_statistics(
    effects: np.ndarray,
    residual_squares: np.ndarray,
    weights: np.ndarray,
    features: int,
    centre: bool = False,
) -> np.ndarray:
    """Labellings x lists x features, written over `effects`. `centre` subtracts the median d.

    s^2 is the parts' residual squares under `weights` (labellings x parts x lists).
    """
    rows = sam_rows(effects.shape[2], effects.dtype.type)
    _sam_statistics(
        residual_squares, np.ascontiguousarray(weights), features, centre, rows, effects
    )
    return effects[:, :, :features]


@inner_kernel
def moderate(differences: np.ndarray, features: int, rows: np.ndarray) -> None:
    """Turn differences into d, given their standard errors in the first of `rows`."""
    offset = median(rows[0, :features], rows[1])
    for start in range(0, features, WIDTH):
        store(differences, start, load(differences, start) / (load(rows, start) + offset))


@kernel
def _sam_statistics(
    residual_squares: np.ndarray,
    weights: np.ndarray,
    features: int,
    centre: bool,
    rows: np.ndarray,
    statistics: np.ndarray,
) -> None:
    count, cell_types, width = statistics.shape
    for labelling in range(count):
        squares = residual_squares[labelling]
        for k in range(cell_types):
            row = statistics[labelling, k]
            reference_weight, case_weight = weights[labelling, 0, k], weights[labelling, 1, k]
            for start in range(0, width, WIDTH):
                variance = load(squares, start) * reference_weight
                variance = multiply_add(load(squares, width + start), case_weight, variance)
                store(rows, start, square_root(variance))
            moderate(row, features, rows)
            if centre:
                middle = median(row[:features], rows[1])
                for start in range(0, width, WIDTH):
                    store(row, start, load(row, start) - middle)
