"""SAM on data adjusted to the mean composition c: each array becomes c'h + q e."""

import numpy as np

from cssam.methods.comparison import Comparison
from cssam.methods.deconvolve import group_profiles
from cssam.methods.error_weights import ErrorWeights
from cssam.methods.gene_test import GeneList, GeneTest
from cssam.methods.group_fits import Fits, shared_fitter
from cssam.methods.sam import moderate, sam_rows
from cssam.numerics.lanes import (
    WIDTH,
    kernel,
    larger,
    load,
    multiply_add,
    registers,
    square_root,
    store,
    zeros_like,
)
from cssam.numerics.median import median
from cssam.numerics.memory import aligned, workspace


class MeanCompositionTest(GeneTest):
    """A test of the whole sample, whose group means are those at the mean composition."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._fitter = shared_fitter(comparison)
        self._composition = comparison.proportions.mean(axis=0)

    def describe(self, is_case: np.ndarray) -> dict[str, np.ndarray]:
        profiles = group_profiles(
            self._comparison.expression, self._comparison.proportions, is_case
        )
        return {group: self._composition[None] @ profile for group, profile in profiles.items()}


class Adjusted(MeanCompositionTest):
    lists = (GeneList(),)

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._weights = ErrorWeights(comparison, self._composition[None], self._q_squared)

    def _q_squared(self, fits: Fits) -> np.ndarray:
        """What makes a t-test of the adjusted data equal that of the contrast c'(h2 - h1)."""
        samples, cell_types = self._comparison.proportions.shape
        variances = ((self._composition @ fits.spreads) ** 2).sum(axis=(1, 2))
        freedoms = (samples - 2) / (samples - 2 * cell_types)
        return np.repeat(variances / (1 / fits.sizes).sum(axis=1) * freedoms, 2).reshape(-1, 2, 1)

    def statistics(self, labellings: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        fits, pooled = self._fitter.fit(labellings, precision), self._fitter.pooled(precision)
        count, _, cell_types, width = fits.shifts.shape
        samples, features = labellings.shape[1], self._fitter.features
        q_squared = self._q_squared(fits)
        q = np.sqrt(q_squared[:, 0, 0])
        rescaling = (self._weights(fits, labellings) / q_squared)[:, 0, 0]
        # With r the pooled residual, c'h + q e = c'(pooled h) + q r + (c - q w)'(shift).
        weights = self._composition - q[:, None, None] * self._comparison.proportions
        statistics = aligned((count, 1, width), precision)
        _adjusted_sam(
            pooled.residual_tiles,
            pooled.shifts_to_zero,
            fits.shifts,
            self._composition,
            q,
            rescaling * (1 / fits.sizes).sum(axis=1) / (samples - 2),
            np.ascontiguousarray(weights, precision),
            np.argsort(labellings, axis=1, kind="stable"),
            samples - int(fits.sizes[0, 1]),
            (0,) * cell_types,
            features,
            workspace("adjusted_arrays", (samples, width), precision),
            np.empty(samples, precision),
            sam_rows(width, precision),
            statistics,
        )
        return statistics[:, :, :features]


@kernel
def _adjusted_sam(
    residual_tiles: np.ndarray,
    shifts_to_zero: np.ndarray,
    shifts: np.ndarray,
    composition: np.ndarray,
    q: np.ndarray,
    pooling: np.ndarray,
    weights: np.ndarray,
    references_first: np.ndarray,
    references: int,
    places: tuple[int, ...],
    features: int,
    arrays: np.ndarray,
    medians: np.ndarray,
    rows: np.ndarray,
    statistics: np.ndarray,
) -> None:
    samples, width = arrays.shape
    cell_types = len(places)
    bounds = (0, references, samples)
    shift = registers(arrays, places)
    for labelling in range(len(statistics)):
        for start in range(0, width, WIDTH):
            level = zeros_like(arrays)
            for k in range(cell_types):
                level = multiply_add(
                    load(shifts_to_zero, k * width + start), -composition[k], level
                )
            for group in range(2):
                for k in range(cell_types):
                    shift[k] = load(
                        shifts, ((2 * labelling + group) * cell_types + k) * width + start
                    )
                for place in range(bounds[group], bounds[group + 1]):
                    sample = references_first[labelling, place]
                    residual = load(residual_tiles, start * samples + sample * WIDTH)
                    value = multiply_add(residual, q[labelling], level)
                    for k in range(cell_types):
                        weight = weights[labelling, np.uintp(sample), k]
                        value = multiply_add(shift[k], weight, value)
                    store(arrays, place * width + start, value)

        for place in range(samples):
            medians[place] = median(arrays[place, :features], rows[1])

        differences = statistics[labelling, 0]
        for start in range(0, width, WIDTH):
            difference = squares = zeros_like(arrays)
            for group in range(2):
                first, stop = bounds[group], bounds[group + 1]
                # Sums about the group's first value lose nothing to cancellation.
                origin = load(arrays, first * width + start) - medians[first]
                total = zeros_like(arrays)
                for place in range(first + 1, stop):
                    value = load(arrays, place * width + start) - medians[np.uintp(place)] - origin
                    total = total + value
                    squares = multiply_add(value, value, squares)
                mean = total * (1 / (stop - first))
                squares = squares - total * mean
                difference = origin + mean - difference
            store(differences, start, difference)
            store(rows, start, square_root(larger(squares * pooling[labelling], 1e-24)))
        moderate(differences, features, rows)
