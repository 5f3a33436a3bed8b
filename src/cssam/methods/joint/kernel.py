"""The compiled inner loop: the likelihood of each gene in every state."""

from typing import Any

import numpy as np

from cssam.numerics.lanes import (
    WIDTH,
    kernel,
    larger,
    load,
    load_or,
    multiply_add,
    smaller,
    store,
    zeros_like,
)

LEAST_LIKELIHOOD = 1e-20
"""Relative to a gene's best state. Less would end in denormal numbers, which are slow."""
ROWS_AT_ONCE = 4


@kernel
def fill_likelihoods(
    values: np.ndarray,
    prior_squares: np.ndarray,
    rows: np.ndarray,
    offsets: np.ndarray,
    absorbed: np.ndarray,
    scales: np.ndarray,
    power: int,
    likelihoods: np.ndarray,
    squares: np.ndarray,
    least_misfits: np.ndarray,
) -> None:
    """Fill the last three arrays, whose rows are padded to whole lanes.

    For each kind of noise, `rows` whitens a gene's `values`, and then has a row per listed state.
    Of the sum of squares, that state explains (projection + offset) ** 2, less what the first
    state would. A free state explains the shares `absorbed` of the first whitened squares.
    A state's misfit is what it leaves, times its scale. Its likelihood is the sum over kinds of
    misfit ** -power, relative to the gene's least misfit.
    """
    (dimensions, genes), (kinds, states) = values.shape, scales.shape
    _, free, axes = absorbed.shape
    listed, width = states - free, len(least_misfits)
    own = np.empty(dimensions * WIDTH, np.float32)
    projections = np.empty(rows.shape[1] * WIDTH, np.float32)
    misfits = np.empty(states * kinds * WIDTH, np.float32)
    floor = LEAST_LIKELIHOOD ** (1 / power)
    for start in range(0, genes, WIDTH):
        for dimension in range(dimensions):
            store(own, dimension * WIDTH, load_or(values[dimension], start, 0))
        prior = load_or(prior_squares, start, 1)
        least = zeros_like(own) + np.inf
        for kind in range(kinds):
            _project(rows[kind], own, projections)
            total = prior
            for dimension in range(dimensions):
                whitened = load(projections, dimension * WIDTH)
                total = multiply_add(whitened, whitened, total)
            store(squares, kind * width + start, total)
            shifted = total + offsets[kind, 0] ** 2
            for state in range(states):
                if state < listed:
                    along = load(projections, (dimensions + state) * WIDTH) + offsets[kind, state]
                    left = shifted - along * along
                else:
                    left = total
                    for axis in range(axes):
                        along = load(projections, axis * WIDTH)
                        left = left - along * along * absorbed[kind, state - listed, axis]
                misfit = larger(left, prior) * scales[kind, state]
                store(misfits, (state * kinds + kind) * WIDTH, misfit)
                least = smaller(least, misfit)
        store(least_misfits, start, least)
        for state in range(states):
            total = zeros_like(own)
            for kind in range(kinds):
                ratio = least / load(misfits, (state * kinds + kind) * WIDTH)
                total = total + _raised(larger(ratio, floor), power)
            store(likelihoods, state * width + start, total)


@kernel
def _project(rows: np.ndarray, own: np.ndarray, projections: np.ndarray) -> None:
    for row in range(0, len(rows), ROWS_AT_ONCE):
        first = second = third = fourth = zeros_like(own)
        for dimension in range(rows.shape[1]):
            value = load(own, dimension * WIDTH)
            first = multiply_add(value, rows[row, dimension], first)
            second = multiply_add(value, rows[row + 1, dimension], second)
            third = multiply_add(value, rows[row + 2, dimension], third)
            fourth = multiply_add(value, rows[row + 3, dimension], fourth)
        for place, projection in enumerate((first, second, third, fourth)):
            store(projections, (row + place) * WIDTH, projection)


@kernel
def _raised(base: Any, power: int) -> Any:
    """A whole power by repeated squaring, which is several times faster than exp and log."""
    while not power & 1:
        base, power = base * base, power >> 1
    result = base
    while power > 1:
        base, power = base * base, power >> 1
        if power & 1:
            result = result * base
    return result
