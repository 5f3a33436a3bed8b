"""Standard errors that stay comparable across labellings once covariates or blocks are removed.

Removal takes more of the noise out of some labellings' differences than others', and the usual
standard error does not know. Matched relabellings would then be measured on another scale than the
observed one, which costs power or lets false calls through. So each labelling's error is rescaled
until white noise would give it the observed labelling's spread of statistics.
"""

from collections.abc import Callable

import numpy as np

from cssam.methods.comparison import Comparison
from cssam.methods.group_fits import Fits, shared_fitter


class ErrorWeights:
    def __init__(
        self, comparison: Comparison, contrasts: np.ndarray, usual: Callable[[Fits], np.ndarray]
    ) -> None:
        """`contrasts` (lists x cell types) are the combinations of profiles that a test compares.

        `usual` gives labellings x groups x lists: the weights that make s^2 of residual squares.
        """
        self._contrasts, self._usual = contrasts, usual
        self._proportions = comparison.proportions
        self._noise: np.ndarray | None = None
        if comparison.nuisance.shape[1]:
            removed = np.hstack([comparison.proportions, comparison.nuisance])
            self._noise = np.linalg.qr(removed, mode="complete")[0][:, removed.shape[1] :]
            observed = comparison.is_case[None]
            fits = shared_fitter(comparison).fit(observed, np.float64)
            self._observed = self._gain(self._noise, fits, observed, usual(fits))

    def __call__(self, fits: Fits, labellings: np.ndarray) -> np.ndarray:
        weights = self._usual(fits)
        if self._noise is None:
            return weights
        return weights * (self._gain(self._noise, fits, labellings, weights) / self._observed)

    def _gain(
        self, noise: np.ndarray, fits: Fits, labellings: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """The mean squared difference over the mean s^2, on a basis of the noise that remains."""
        products = (labellings[:, None, None] * self._proportions.T) @ noise
        whitened = fits.spreads.swapaxes(2, 3) @ products
        differences = self._contrasts @ (fits.spreads @ whitened).sum(axis=1)
        members = np.stack([~labellings, labellings], axis=1)
        residual_squares = members @ (noise**2).sum(axis=1) - (whitened**2).sum(axis=(2, 3))
        gain = (differences**2).sum(axis=2)[:, None] / (residual_squares[:, None] @ weights)
        # A labelling that the removal took out whole has no difference left to scale up.
        return np.maximum(gain, 1e-6)
