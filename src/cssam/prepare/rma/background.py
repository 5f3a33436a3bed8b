"""RMA's background correction: each intensity is normal noise plus an exponential signal.

The estimates follow R's preprocessCore down to its grids, since a mode that moves by one step of
the grid moves the dimmest probe sets by more than we allow. An array comes as its distinct
intensities, ascending, with their counts: scanners repeat values, so that is far less to work on.
"""

import math

import numpy as np

from cssam.io.cel.parsing import UnusableError

GRID = 2**14
# Below this, erfc underflows. Above its opposite, the correction is lost in rounding.
EXTREME_SCORE = 30
_erfc = np.vectorize(math.erfc, otypes=[float])  # SciPy's takes longer to import than this to run


def correct_background(levels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The expected signal at each intensity. It is positive, and rises with the intensity."""
    below = levels < _mode(levels, counts)
    mean = _mode(levels[below], counts[below])
    below, above = levels < mean, levels > mean
    _need_spread(levels[below])
    deviation = math.sqrt(
        2 * (counts[below] * (levels[below] - mean) ** 2).sum() / (counts[below].sum() - 1)
    )
    rate = 1 / _mode(levels[above] - mean, counts[above])

    scores = np.maximum((levels - mean) / deviation - rate * deviation, -EXTREME_SCORE)
    near = scores[: np.searchsorted(scores, 9)]  # further up, the next term is below 1e-18
    near += math.sqrt(2 / math.pi) * np.exp(-(near**2) / 2) / _erfc(-near / math.sqrt(2))
    return deviation * scores


def _mode(levels: np.ndarray, counts: np.ndarray) -> float:
    """The peak of an Epanechnikov density estimate, on a grid."""
    _need_spread(levels)
    width = _bandwidth(levels, counts)
    low, high = levels[0] - 7 * width, levels[-1] + 7 * width
    fraction, point = np.modf((levels - low) * ((GRID - 1) / (high - low)))
    point = point.astype(np.intp)
    mass = np.bincount(point, counts * (1 - fraction), GRID + 1)
    mass += np.bincount(point + 1, counts * fraction, GRID + 1)

    steps = np.arange(2 * GRID)
    distance = np.minimum(steps, 2 * GRID - steps) * (2 * (high - low) / (2 * GRID - 1))
    kernel = np.maximum(1 - distance**2 / (5 * width**2), 0)
    density = np.fft.irfft(np.fft.rfft(mass, 2 * GRID) * np.fft.rfft(kernel))[:GRID]

    candidates = np.linspace(low + 4 * width, high - 4 * width, GRID)
    return float(candidates[np.interp(candidates, np.linspace(low, high, GRID), density).argmax()])


def _bandwidth(levels: np.ndarray, counts: np.ndarray) -> float:
    """Silverman's rule of thumb."""
    ends = np.cumsum(counts)
    size = ends[-1]
    centred = levels - (counts * levels).sum() / size
    deviation = math.sqrt((counts * centred**2).sum() / (size - 1))
    fraction, rank = np.modf((size - 1) * np.array([0.25, 0.75]))
    before, after = levels[np.searchsorted(ends, [rank, rank + 1], side="right")]
    lower, upper = before + fraction * (after - before)
    return 0.9 * (min(deviation, (upper - lower) / 1.34) or deviation) * size**-0.2


def _need_spread(levels: np.ndarray) -> None:
    if len(levels) < 2:
        raise UnusableError("has intensities that vary too little for RMA. Leave that array out")
