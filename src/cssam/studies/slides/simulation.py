"""Two arrays of background-adjusted intensities, as the slides simulate them."""

from typing import NamedTuple

import numpy as np

ERROR_VARIANCES = (0, 1, 2, 5, 10, 20)
GENES = 10_000
CHANGED_SHARE = 0.05
INTRINSIC_NOISE = 0.5


class Simulated(NamedTuple):
    arrays: np.ndarray
    """Arrays x genes."""
    changed: np.ndarray


def simulate_changes(
    rng: np.random.Generator,
    error_variance: float,
    changed_share: float = CHANGED_SHARE,
    genes: int = GENES,
) -> Simulated:
    """Changes of about e^3 in the weakest genes, falling to e^2 in the strongest."""
    levels = rng.normal(4, 2, genes)
    ranks = levels.argsort().argsort() + 1
    changes = rng.choice([-1, 1], genes) * rng.normal(3 - ranks / (genes + 1), 0.5)
    return _measure(rng, levels, changes, changed_share, error_variance)


def simulate_contamination(
    rng: np.random.Generator,
    error_variance: float,
    changed_share: float = CHANGED_SHARE,
    genes: int = GENES,
) -> Simulated:
    """Changes of every size, small ones included, which the spread's estimate must ignore."""
    levels, changes = rng.normal(4, 2, genes), rng.normal(0, 2, genes)
    return _measure(rng, levels, changes, changed_share, error_variance)


def _measure(
    rng: np.random.Generator,
    levels: np.ndarray,
    changes: np.ndarray,
    changed_share: float,
    error_variance: float,
) -> Simulated:
    changed = rng.permutation(len(levels)) < round(changed_share * len(levels))
    logs = rng.normal([levels, levels + changed * changes], INTRINSIC_NOISE)
    return Simulated(rng.normal(np.exp(logs), error_variance**0.5), changed)
