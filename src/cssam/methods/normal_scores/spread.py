"""Standardise contrasts by a robust centre and spread that vary smoothly with intensity."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from cssam.methods.normal_scores.ranks import NORMAL_QUARTILE, ascending_order
from cssam.numerics.spline import Spline

MOST_SLICES = 400
SLICE_FEATURES = 25
FEWEST_FEATURES = 4 * SLICE_FEATURES
LEAST_SPREAD = 1e-6
GOLDEN_RATIO = (1 + 5**0.5) / 2


class Standardised(NamedTuple):
    score: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    log_spread_variance: np.ndarray
    """How uncertain the spread is, as the variance of its logarithm."""
    untied_score: np.ndarray
    """The score with the noise that ties hide put back."""
    curve: tuple[np.ndarray, np.ndarray]
    """The intensity and the spread at each slice's middle."""

    @property
    def deviation(self) -> np.ndarray:
        """The contrast minus its centre."""
        return self.score * self.spread

    def cautious_score(self, ends: np.ndarray, features: np.ndarray | slice) -> np.ndarray:
        """|score|, lowered where the two values compared are noisier than their mean intensity.

        A large contrast puts one of its `ends` far below the mean, where the spread is wider.
        """
        at_ends = np.sqrt((np.interp(ends, *self.curve) ** 2).mean(axis=0))
        return np.abs(self.score[features]) * np.minimum(self.spread[features] / at_ends, 1)


class _Fit(NamedTuple):
    score: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    spread_at_slices: np.ndarray
    variance_at_slices: np.ndarray


class Slices:
    """The features in order of intensity, cut into slices of equal size."""

    def __init__(self, intensity: np.ndarray, tie_variance: np.ndarray, decreasing: bool) -> None:
        features = len(intensity)
        self.count = count = min(MOST_SLICES, features // SLICE_FEATURES)
        size = -(-features // count)
        self._decreasing = decreasing
        self._order = ascending_order(intensity)
        self._place = np.empty_like(self._order)
        self._place[self._order] = np.arange(features)
        # Neighbouring slices share a feature where the count does not divide evenly.
        starts = np.linspace(0, features - size, count).round().astype(int)
        self._members = starts[:, None] + np.arange(size)
        ordered = intensity[self._order]
        self._middles = middles = _middle(ordered[self._members]).astype(float)
        self._spline = Spline(middles)
        self._between = np.diff(np.searchsorted(ordered, middles[1:-1]), prepend=0, append=features)
        gaps = np.maximum(np.diff(middles), 1e-12)
        along = (ordered - np.repeat(middles[:-1], self._between)) / np.repeat(gaps, self._between)
        self._along = np.clip(along, 0, 1).astype(np.float32)
        # Ties hide noise, and can make a MAD 0. So the curves are fitted with that noise put back.
        self._dither = np.sqrt(tie_variance[self._order], dtype=np.float32) * _even_noise(features)

    def scores(self, contrasts: np.ndarray) -> np.ndarray:
        """(contrast - centre) / spread, for contrasts x features whose weights have length 1."""
        return self._fit(contrasts).score.take(self._place, axis=1)

    def standardise(self, contrast: np.ndarray) -> Standardised:
        """One contrast's scores, with the curves behind them."""
        score, centre, spread, at_slices, variance = self._fit(contrast[None])
        parts = score, centre, spread, self._at_features(variance), score + self._dither / spread
        score, centre, spread, variance, untied = (part[0, self._place] for part in parts)
        return Standardised(score, centre, spread, variance, untied, (self._middles, at_slices[0]))

    def trend(self, values: np.ndarray) -> np.ndarray:
        """The smoothed mean of one value per feature."""
        means = values[self._order][self._members].mean(axis=1)
        return self._at_features(self._spline.smooth(means[None]).values)[0, self._place]

    def _fit(self, contrasts: np.ndarray) -> _Fit:
        ordered = contrasts.take(self._order, axis=1)
        untied = ordered + self._dither
        sliced = untied.take(self._members, axis=1)
        sliced.sort()
        medians = _middle(sliced)
        sliced -= medians[..., None]
        np.abs(sliced, out=sliced).sort()
        mads = np.maximum(_middle(sliced) / NORMAL_QUARTILE, LEAST_SPREAD)
        log_spread, variance = self._spline.smooth(np.log(mads, dtype=float))
        if self._decreasing:
            log_spread = _made_decreasing(log_spread)
        centres = self._spline.smooth(medians.astype(float)).values
        centre = self._at_features(centres.astype(contrasts.dtype))
        spreads = np.exp(log_spread).astype(contrasts.dtype)
        spread = self._at_features(spreads)
        untied -= centre
        untied /= spread
        rescale = np.maximum(_mad(untied), LEAST_SPREAD)
        spread *= rescale
        ordered -= centre
        ordered /= spread
        return _Fit(ordered, centre, spread, spreads * rescale, variance)

    def _at_features(self, curves: np.ndarray) -> np.ndarray:
        """Interpolate between the slices' middles, and hold the curves level beyond them."""
        values = np.repeat(np.diff(curves), self._between, axis=1)
        values *= self._along
        values += np.repeat(curves[:, :-1], self._between, axis=1)
        return values


def _made_decreasing(curves: np.ndarray) -> np.ndarray:
    """The least decreasing curve that is nowhere lower: a lowered spread would make false calls."""
    return np.maximum.accumulate(curves[:, ::-1], axis=1)[:, ::-1]


def _middle(ordered: np.ndarray) -> np.ndarray:
    size = ordered.shape[-1]
    return (ordered[..., (size - 1) // 2] + ordered[..., size // 2]) / 2


def _median(rows: np.ndarray) -> np.ndarray:
    """Each row's median, as a column. It reorders the rows, and is faster than `np.median`."""
    half = rows.shape[1] // 2
    rows.partition(half)
    below = rows[:, : rows.shape[1] - half].max(axis=1)
    return ((below + rows[:, half]) / 2)[:, None]


def _mad(rows: np.ndarray) -> np.ndarray:
    rows -= _median(rows)
    return _median(np.abs(rows, out=rows)) / NORMAL_QUARTILE


@lru_cache(maxsize=2)
def _even_noise(count: int) -> np.ndarray:
    """A fixed sequence in which every stretch is close to standard normal."""
    return ndtri(np.arange(1, count + 1) * GOLDEN_RATIO % 1).astype(np.float32)
