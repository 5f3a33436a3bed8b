"""How samples vary together in genes that did not change, learned across genes.

Genes come in a few kinds. Each kind has its own covariance between samples, which holds hidden
factors and noisy samples alike. A gene's own variance is drawn about a trend in intensity, so its
residuals follow a mixture of multivariate t distributions.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import lgamma

import numpy as np

MOST_KINDS = 6
PRIOR_DEGREES = (2, 4, 6, 8, 12, 16, 24, 40, 80)
ROUNDS = 15
LEAST_TREND = 0.01
"""Of its mean. Genes that sit on a floor barely vary, which does not make them precise."""


@dataclass(frozen=True)
class Residuals:
    """Genes that vary, rid of everything known but the labels. In float32."""

    values: np.ndarray
    """Dimensions x genes."""
    trend: np.ndarray
    """The variance that is usual at each gene's intensity, relative to the median gene's."""


@dataclass(frozen=True)
class Noise:
    shares: np.ndarray
    whiteners: np.ndarray
    """Kinds x dimensions x dimensions: maps residuals to independent ones of unit variance."""
    degrees: int
    """The weight of the trend in each gene's variance. Its sum with the dimensions is even."""

    @property
    def power(self) -> int:
        """A likelihood is a sum of squares to the minus this."""
        return (self.degrees + self.whiteners.shape[1]) // 2

    @cached_property
    def log_heights(self) -> np.ndarray:
        """The part of each kind's likelihood that is the same for all genes."""
        return np.log(self.shares) + np.linalg.slogdet(self.whiteners)[1]

    def squares(self, residuals: Residuals) -> np.ndarray:
        """Kinds x genes: the sum of squared whitened residuals, with the trend's part."""
        whitened = (one @ residuals.values for one in self.whiteners.astype(np.float32))
        own = np.array([np.einsum("dg,dg->g", values, values) for values in whitened])
        return own + self.degrees * residuals.trend

    def explain(self, squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Were the genes unchanged: their log likelihoods, and the probability of each kind."""
        fits = self.log_heights.astype(np.float32)[:, None] - self.power * np.log(squares)
        best = fits.max(axis=0)
        relative = np.exp(np.maximum(fits - best, -30))
        total = relative.sum(axis=0)
        return best + np.log(total), relative / total


def variance_trend(values: np.ndarray, intensity: np.ndarray) -> np.ndarray:
    variance = np.log(np.mean(values**2, axis=0))
    slices = np.array_split(np.argsort(intensity), np.clip(len(intensity) // 200, 1, 30))
    trend = np.interp(
        intensity,
        [np.median(intensity[genes]) for genes in slices],
        [np.median(variance[genes]) for genes in slices],
    )
    trend = np.maximum(np.exp(trend), LEAST_TREND * np.exp(trend).mean())
    return trend / np.median(trend)


def learn_noise(residuals: Residuals, intensity: np.ndarray) -> Noise:
    """Fit the mixture by EM, without the labels. The kinds start as ranges of intensity."""
    dimensions, genes = residuals.values.shape
    # A kind needs genes to measure its covariance by, and dimensions to be told from the others.
    kinds = max(min(genes // max(dimensions**2, 200), dimensions // 3, MOST_KINDS), 1)
    membership = np.arange(kinds)[:, None] == np.argsort(np.argsort(intensity)) * kinds // genes
    variance = np.mean(residuals.values**2, axis=0) / residuals.trend
    typical = np.median(variance)
    noise = _fit(residuals, membership, 2 * typical / (typical + variance), 4 + dimensions % 2)
    for _ in range(ROUNDS):
        squares = noise.squares(residuals)
        own = squares - noise.degrees * residuals.trend
        noise = replace(noise, degrees=_likeliest_degrees(noise, own / residuals.trend))
        noise = refit_noise(noise, residuals, own + noise.degrees * residuals.trend, 1.0)
    return noise


def refit_noise(
    noise: Noise, residuals: Residuals, squares: np.ndarray, unchanged: np.ndarray | float
) -> Noise:
    """One round of EM, in which each gene counts by its probability of being unchanged."""
    membership = noise.explain(squares)[1] * np.maximum(unchanged, np.float32(1e-6))
    return _fit(residuals, membership, 2 * noise.power * residuals.trend / squares, noise.degrees)


def _fit(
    residuals: Residuals, membership: np.ndarray, precision: np.ndarray, degrees: int
) -> Noise:
    dimensions = len(residuals.values)
    whiteners = []
    for weights in membership * precision:
        scaled = residuals.values * np.sqrt(weights / residuals.trend)
        scatter, total = (scaled @ scaled.T).astype(float), weights.sum(dtype=float)
        # As many made-up genes of independent noise as there are dimensions keep a few real genes
        # from fixing the covariance.
        covariance = (scatter + np.eye(dimensions) * np.trace(scatter) / total) / (
            total + dimensions
        )
        whiteners.append(np.linalg.inv(np.linalg.cholesky(covariance)))
    sizes = membership.sum(axis=1, dtype=float) + 1
    return Noise(sizes / sizes.sum(), np.array(whiteners), degrees)


def _likeliest_degrees(noise: Noise, own_squares: np.ndarray) -> int:
    dimensions = noise.whiteners.shape[1]
    heights = noise.log_heights.astype(np.float32)[:, None]

    def log_likelihood(degrees: int) -> float:
        power = (degrees + dimensions) / 2
        constant = lgamma(power) - lgamma(degrees / 2) + degrees / 2 * np.log(degrees)
        return constant + (heights - power * np.log(own_squares + degrees)).max(axis=0).mean()

    return max((degrees + dimensions % 2 for degrees in PRIOR_DEGREES), key=log_likelihood)
