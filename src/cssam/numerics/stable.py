"""Find the rows of a table that vary least once each column's level is allowed for."""

import numpy as np

STRATA = 10
ROUNDS = 5
KEPT = 0.7
"""Each cut keeps this share at most, so that the other 30% of rows may change."""
PATTERNS = 2
ROWS_FOR_PATTERNS = 4000


def stable_rows(values: np.ndarray) -> np.ndarray:
    """About a third of the rows, from all along the range of means. `values` has no gaps."""
    means = values.mean(axis=1)
    residuals = values - means[:, None]
    steady = _of_low_variance(residuals, means)
    # A small change hides in a row's variance, but shows as a pattern that many rows share.
    scores = residuals @ _main_patterns(residuals, steady)
    stable = steady
    for _ in range(ROUNDS):
        distances = np.square(scores - scores[stable].mean(axis=0)).sum(axis=1)
        stable = steady & (distances <= np.quantile(distances[steady], KEPT))
    return stable


def column_levels(values: np.ndarray) -> np.ndarray:
    """How far each column lies above the average column."""
    levels = values.mean(axis=0, dtype=float)
    return levels - levels.mean()


def _of_low_variance(residuals: np.ndarray, means: np.ndarray) -> np.ndarray:
    squares = np.einsum("ij,ij->i", residuals, residuals)
    # Noise follows the mean, so a row competes with its like.
    strata = np.array_split(np.argsort(means), np.clip(len(means) // 20, 1, STRATA))
    steady = np.ones(len(means), bool)
    for _ in range(ROUNDS):
        levels = steady @ residuals / int(steady.sum())
        spreads = squares - 2 * (residuals @ levels)  # less a constant, which changes no order
        ceiling = np.quantile(spreads, KEPT)
        for rows in strata:
            steady[rows] = spreads[rows] <= min(np.median(spreads[rows]), ceiling)
    return steady


def _main_patterns(residuals: np.ndarray, steady: np.ndarray) -> np.ndarray:
    """Columns x patterns: the first principal axes, with each row counting alike."""
    some = residuals[:: len(residuals) // ROWS_FOR_PATTERNS + 1]
    some = some - steady @ residuals / int(steady.sum())
    some /= np.linalg.norm(some, axis=1, keepdims=True) + 1e-12
    return np.linalg.eigh(some.T @ some).eigenvectors[:, -PATTERNS:]
