"""How likely each gene's residuals are in each state, under one labelling.

The states are, in order: no change, each listed change, and free changes of each of FREE_SIZES,
in which every cell type moves on its own.
"""

from typing import NamedTuple

import numpy as np

from cssam.methods.joint.kernel import ROWS_AT_ONCE, fill_likelihoods
from cssam.methods.joint.noise import Noise, Residuals
from cssam.numerics.memory import aligned, padded, workspace

SIZE_SPREAD = 0.25
"""A listed change's size varies by this fraction, which fills the gaps in the grid of sizes."""
FREE_SIZES = np.array([0.4, 1.2])
"""Standard deviations of a free change in a cell type, at a whole sample's worth of RNA."""


class Traces(NamedTuple):
    """What changes leave in the residuals. Each is dimensions x changes."""

    listed: np.ndarray
    free: np.ndarray


class Likelihoods(NamedTuple):
    states: np.ndarray
    """States x genes, relative to about each gene's best. The thread's next call overwrites it."""
    squares: np.ndarray
    """As `Noise.squares` gives them."""
    log_unit: np.ndarray
    """The log of each gene's likelihood that `states` has as 1."""


def state_likelihoods(residuals: Residuals, noise: Noise, traces: Traces) -> Likelihoods:
    """The sizes of changes and each gene's variance are integrated out, in closed form.

    With z a gene's projection on a whitened trace of length m, and c the spread, a listed change
    explains (c m z + 1/c)^2 / (1 + (c m)^2) - 1/c^2 of the sum of squares.
    """
    kinds, dimensions, _ = noise.whiteners.shape
    listed = noise.whiteners @ np.c_[np.zeros(dimensions), traces.listed] * SIZE_SPREAD
    widening = 1 + np.sum(listed**2, axis=1)
    axes, lengths, _ = np.linalg.svd(noise.whiteners @ traces.free)
    free_variances = (FREE_SIZES[:, None] * lengths[:, None, :]) ** 2

    directions = np.concatenate([axes.mT, listed.mT / np.sqrt(widening)[..., None]], axis=1)
    count = directions.shape[1]
    rows = np.zeros((kinds, count + -count % ROWS_AT_ONCE, dimensions), np.float32)
    rows[:, :count] = directions @ noise.whiteners
    log_widening = np.c_[np.log(widening), np.log1p(free_variances).sum(axis=2)]
    scales = np.exp((log_widening / 2 - noise.log_heights[:, None]) / noise.power)

    genes = len(residuals.trend)
    width = padded(genes)
    states = workspace("joint_likelihoods", (scales.shape[1], width), np.float32)
    squares, least = aligned((kinds, width), np.float32), aligned((width,), np.float32)
    fill_likelihoods(
        residuals.values,
        noise.degrees * residuals.trend,
        rows,
        (1 / SIZE_SPREAD / np.sqrt(widening)).astype(np.float32),
        (free_variances / (1 + free_variances)).astype(np.float32),
        scales.astype(np.float32),
        noise.power,
        states,
        squares,
        least,
    )
    return Likelihoods(states[:, :genes], squares[:, :genes], -noise.power * np.log(least[:genes]))
