"""How the samples compare with each other: distributions, principal components and outliers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
MOST_FEATURES = 20_000
"""Quantiles and distances have settled long before this, so larger tables are sampled evenly."""
PCA_FEATURES = 2_000
FEWEST_FOR_OUTLIERS = 6
OUTLIER_MADS = 4
OUTLIER_RATIO = 1.5
"""Samples can be so alike that a trifling excess is many MADs, so it must be large as well."""


@dataclass(frozen=True)
class Quality:
    distribution: pd.DataFrame
    """Samples x QUANTILES of the values."""
    relative: pd.DataFrame
    """Samples x QUANTILES of relative log expression: each value less its feature's median."""
    components: pd.DataFrame
    """Samples x the first two principal components. It has no columns under three samples."""
    explained: np.ndarray
    """Each component's share of the variance."""
    distance: pd.Series
    """Each sample's mean absolute relative log expression."""
    limit: float
    """The distance past which a sample is an outlier; NaN where there are too few to say."""
    features: int
    """How many features these rest on."""

    @property
    def can_judge_outliers(self) -> bool:
        return bool(np.isfinite(self.limit))

    @property
    def outliers(self) -> list[str]:
        return list(self.distance.index[self.distance > self.limit])


def features_to_check(features: int) -> np.ndarray:
    return np.linspace(0, features - 1, min(features, MOST_FEATURES)).astype(int)


def assess_quality(expression: pd.DataFrame) -> Quality:
    """`expression` is features x samples, with NaN where a value is missing."""
    values = expression.to_numpy(np.float32)
    values = values[~np.isnan(values).all(axis=1)]
    relative = values - _quantiles(values, (0.5,))
    distance = pd.DataFrame(np.abs(relative), columns=expression.columns).mean()
    components, explained = _principal_components(np.nan_to_num(relative))
    return Quality(
        distribution=pd.DataFrame(_quantiles(values.T, QUANTILES), expression.columns, QUANTILES),
        relative=pd.DataFrame(_quantiles(relative.T, QUANTILES), expression.columns, QUANTILES),
        components=pd.DataFrame(components, expression.columns),
        explained=explained,
        distance=distance,
        limit=_outlier_limit(distance.dropna()),
        features=len(values),
    )


def _quantiles(rows: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
    """Rows x levels, skipping NaN. `np.nanquantile` would loop over the rows in Python."""
    ordered = np.sort(rows, axis=1)
    places = np.outer(np.maximum((~np.isnan(rows)).sum(axis=1) - 1, 0), levels)
    below = np.take_along_axis(ordered, np.floor(places).astype(int), axis=1)
    above = np.take_along_axis(ordered, np.ceil(places).astype(int), axis=1)
    return (below + (above - below) * (places % 1)).astype(rows.dtype)


def _principal_components(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    samples = values.shape[1]
    variable = values[np.argsort(-values.var(axis=1), kind="stable")[:PCA_FEATURES]].astype(float)
    centred = variable - variable.mean(axis=1, keepdims=True)
    if samples < 3 or not centred.any():
        return np.empty((samples, 0)), np.empty(0)
    variances, vectors = np.linalg.eigh(centred.T @ centred)
    first, scores = np.maximum(variances[:-3:-1], 0), vectors[:, :-3:-1]
    # An eigenvector's sign is arbitrary. Fixing it gives every machine the same picture.
    signs = np.sign(scores[np.abs(scores).argmax(axis=0), [0, 1]])
    return scores * signs * np.sqrt(first), first / variances.sum()


def _outlier_limit(distance: pd.Series) -> float:
    if len(distance) < FEWEST_FOR_OUTLIERS:
        return np.nan
    typical = distance.median()
    spread = 1.4826 * (distance - typical).abs().median()
    return float(max(typical + OUTLIER_MADS * spread, OUTLIER_RATIO * typical))
