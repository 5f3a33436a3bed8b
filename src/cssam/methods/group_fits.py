"""Deconvolve both groups of many labellings, fast.

The data is fitted once without labels, and each group is fitted to what remains. Those residuals
are small, which makes float32 safe. They are also orthogonal to the proportions, so one group's
cross-products are minus the other's, and only the smaller group has to be read.
"""

import math
import threading
import weakref
from typing import NamedTuple

import numpy as np

from cssam.methods.comparison import Comparison
from cssam.numerics.lanes import (
    WIDTH,
    kernel,
    larger,
    load,
    multiply_add,
    registers,
    store,
    zeros_like,
)
from cssam.numerics.memory import aligned, lane_rows, lane_tiles, workspace

# A group that holds less than this share of some direction of the proportions cannot be fitted.
_LEAST_INFORMATION = 1e-8
# Below this share of a feature's sum of squares, a group's residual is rounding error.
_LEAST_RESIDUAL = 1e-7
# A call's labellings take turns at this many lanes of residuals, which stay in cache meanwhile.
_LANES_IN_CACHE = 2048
_latest = threading.local()


class Fits(NamedTuple):
    """Each array starts labellings x groups (reference, case). Features are padded."""

    shifts: np.ndarray
    """Then cell types x features: a group's profile minus the pooled one.

    From `GroupFitter.differences` it holds one group: the case's profile minus the reference's.
    """
    residual_squares: np.ndarray
    """Then features."""
    variance_factors: np.ndarray
    """Then cell types: the diagonal of (W'W)^-1."""
    spreads: np.ndarray
    """Then cell types x cell types: S, with SS' = (W'W)^-1."""
    sizes: np.ndarray

    def profile_variances(self) -> np.ndarray:
        """Then cell types: a profile's squared standard error per unit of residual squares."""
        return self.variance_factors / (self.sizes[:, :, None] - self.spreads.shape[2])


class PooledFit(NamedTuple):
    shifts_to_zero: np.ndarray
    """Cell types x features: minus the pooled profiles."""
    residual_tiles: np.ndarray
    squares: np.ndarray


class Composition:
    """Proportions W = QR. Working in the basis Q keeps rare cell types well conditioned."""

    def __init__(self, proportions: np.ndarray) -> None:
        basis, triangle = np.linalg.qr(proportions)
        self.basis = np.ascontiguousarray(basis)
        self._to_cell_types = np.ascontiguousarray(np.linalg.inv(triangle))

    def factorize(self, labellings: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Per labelling and group, the maps to and from its own orthonormal basis.

        The third array tells whether both groups of a labelling have full rank.
        """
        cell_types = self.basis.shape[1]
        whiteners, spreads = np.zeros((2, len(labellings), 2, cell_types, cell_types))
        regular = np.ones(len(labellings), dtype=bool)
        _factorize(self.basis, self._to_cell_types, labellings, whiteners, spreads, regular)
        return whiteners, spreads, regular


class GroupFitter:
    def __init__(self, expression: np.ndarray, proportions: np.ndarray) -> None:
        self.features = expression.shape[1]
        self._expression, self._proportions = expression, proportions
        self._composition = Composition(proportions)
        self._profiles = np.linalg.pinv(proportions) @ expression
        self._pooled: dict[type, PooledFit] = {}

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_pooled": {}}

    def pooled(self, precision: type[np.floating]) -> PooledFit:
        if (pooled := self._pooled.get(precision)) is None:
            # No BLAS here: this runs on every node, and must round alike on each.
            residuals = self._expression.copy()
            for shares, sample in zip(self._proportions, residuals, strict=True):
                for share, profile in zip(shares, self._profiles, strict=True):
                    sample -= share * profile
            squares = sum(sample**2 for sample in residuals) + 1e-24
            pooled = PooledFit(
                lane_rows(-self._profiles, precision),
                lane_tiles(residuals, precision),
                lane_rows(np.atleast_2d(squares), precision),
            )
            self._pooled = {precision: pooled}
        return pooled

    def fit(self, labellings: np.ndarray, precision: type[np.floating]) -> Fits:
        """Good until this thread's next fit. Tests that ask for the same one share the work."""
        request = (weakref.ref(self), labellings.tobytes(), precision)
        if getattr(_latest, "request", None) != request:
            floors = self.pooled(precision).shifts_to_zero
            shifts = workspace("shifts", (len(labellings), 2, *floors.shape), precision)
            _latest.fits, _latest.request = self._fit(labellings, shifts, floors[:0]), request
        return _latest.fits

    def differences(self, labellings: np.ndarray, precision: type[np.floating], clip: bool) -> Fits:
        """Faster where only the difference counts. With `clip`, a negative profile is 0."""
        floors = self.pooled(precision).shifts_to_zero
        shifts = aligned((len(labellings), 1, *floors.shape), precision)
        return self._fit(labellings, shifts, floors if clip else floors[:0])

    def _fit(self, labellings: np.ndarray, shifts: np.ndarray, floors: np.ndarray) -> Fits:
        count, groups, cell_types, width = shifts.shape
        precision = shifts.dtype.type
        pooled = self.pooled(precision)
        whiteners, spreads, _ = self._composition.factorize(labellings)
        fits = Fits(
            shifts,
            workspace(f"residual_squares{groups}", (count, 2, width), precision),
            np.empty((count, 2, cell_types)),
            spreads,
            np.empty((count, 2)),
        )
        _fit_groups(
            pooled.residual_tiles,
            pooled.squares,
            floors,
            self._composition.basis.astype(precision),
            labellings,
            whiteners.astype(precision),
            spreads.astype(precision),
            (0,) * cell_types,
            np.empty(labellings.shape, np.intp),
            *fits,
        )
        return fits


_fitters: weakref.WeakKeyDictionary[Comparison, GroupFitter] = weakref.WeakKeyDictionary()


def shared_fitter(comparison: Comparison) -> GroupFitter:
    """The one fitter that all tests of a comparison use."""
    if comparison not in _fitters:
        _fitters[comparison] = GroupFitter(comparison.expression, comparison.proportions)
    return _fitters[comparison]


@kernel
def _factorize(
    basis: np.ndarray,
    to_cell_types: np.ndarray,
    labellings: np.ndarray,
    whiteners: np.ndarray,
    spreads: np.ndarray,
    regular: np.ndarray,
) -> None:
    """Gram-Schmidt on a group's rows of the basis, carried out on their cross-products."""
    samples, cell_types = basis.shape
    for labelling in range(len(labellings)):
        for group in range(2):
            whitener, gram = whiteners[labelling, group], spreads[labelling, group]
            for sample in range(samples):
                if labellings[labelling, sample] == group:
                    for j in range(cell_types):
                        for k in range(j, cell_types):
                            gram[j, k] += basis[sample, j] * basis[sample, k]
            for j in range(cell_types):
                whitener[j, j] = 1
                pivot = gram[j, j]
                if pivot < _LEAST_INFORMATION:
                    regular[labelling], pivot = False, np.inf
                for later in range(j + 1, cell_types):
                    overlap = gram[j, later] / pivot
                    for k in range(later, cell_types):
                        gram[later, k] -= overlap * gram[j, k]
                    for k in range(j + 1):
                        whitener[later, k] -= overlap * whitener[j, k]
                for k in range(j + 1):
                    whitener[j, k] /= math.sqrt(pivot)
            for j in range(cell_types):
                for k in range(j, cell_types):
                    total = 0.0
                    for between in range(j, k + 1):
                        total += to_cell_types[j, between] * whitener[k, between]
                    spreads[labelling, group, j, k] = total


@kernel
def _fit_groups(
    residual_tiles: np.ndarray,
    squares: np.ndarray,
    floors: np.ndarray,
    basis: np.ndarray,
    labellings: np.ndarray,
    whiteners: np.ndarray,
    rounded_spreads: np.ndarray,
    places: tuple[int, ...],
    members: np.ndarray,
    shifts: np.ndarray,
    residual_squares: np.ndarray,
    variance_factors: np.ndarray,
    spreads: np.ndarray,
    sizes: np.ndarray,
) -> None:
    tiles, samples, _ = residual_tiles.shape
    cell_types, width = len(places), tiles * WIDTH
    products, whitened = registers(basis, places), registers(basis, places)
    reference = registers(basis, places)
    for labelling in range(len(labellings)):
        cases = 0
        for sample in range(samples):
            cases += labellings[labelling, sample]
        smaller_group, size = int(2 * cases < samples), 0
        for sample in range(samples):
            members[labelling, size] = sample
            size += labellings[labelling, sample] == smaller_group
        for group in range(2):
            sizes[labelling, group] = cases if group else samples - cases
            for j in range(cell_types):
                factor = 0.0
                for k in range(j, cell_types):
                    factor += spreads[labelling, group, j, k] ** 2
                    if group != smaller_group:
                        whiteners[labelling, group, k, j] *= -1
                variance_factors[labelling, group, j] = factor

    stretch = _LANES_IN_CACHE // samples + 1
    for turn in range(-(-tiles // stretch) * len(labellings)):
        first, labelling = turn // len(labellings) * stretch, turn % len(labellings)
        smaller_group = int(sizes[labelling, 1] < sizes[labelling, 0])
        size = int(sizes[labelling, smaller_group])
        for tile in range(first, min(first + stretch, tiles)):
            start = tile * WIDTH
            own_squares = zeros_like(basis)
            for k in range(cell_types):
                products[k] = own_squares
            for member in range(size):
                sample = members[labelling, member]
                residual = load(residual_tiles, (tile * samples + sample) * WIDTH)
                own_squares = multiply_add(residual, residual, own_squares)
                for k in range(cell_types):
                    products[k] = multiply_add(residual, basis[np.uintp(sample), k], products[k])
            all_squares = load(squares, start)
            for group in range(2):
                row = 2 * labelling + group
                explained = zeros_like(basis)
                for j in range(cell_types):
                    total = zeros_like(basis)
                    for k in range(cell_types):
                        if k <= j:
                            weight = whiteners[labelling, group, j, k]
                            total = multiply_add(products[k], weight, total)
                    whitened[j] = total
                    explained = multiply_add(total, total, explained)
                for j in range(cell_types):
                    total = zeros_like(basis)
                    for k in range(cell_types):
                        if k >= j:
                            weight = rounded_spreads[labelling, group, j, k]
                            total = multiply_add(whitened[k], weight, total)
                    if len(floors):
                        total = larger(total, load(floors, j * width + start))
                    if shifts.shape[1] == 2:
                        store(shifts, (row * cell_types + j) * width + start, total)
                    elif group:
                        difference = total - reference[j]
                        store(shifts, (labelling * cell_types + j) * width + start, difference)
                    else:
                        reference[j] = total
                left = own_squares if group == smaller_group else all_squares - own_squares
                left = larger(left - explained, all_squares * _LEAST_RESIDUAL)
                store(residual_squares, row * width + start, left)
