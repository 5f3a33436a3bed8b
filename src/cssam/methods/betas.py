"""What the tests allow for in methylation: little noise near 0 and 1, and probes over a SNP.

Neither looks at the contrast, so relabelling stays fair.
"""

import numpy as np

from cssam.methods.comparison import Layout
from cssam.numerics.least_squares import orthonormal_basis
from cssam.numerics.slices import feature_slices

_MOST_LEVELS = 20
_FEWEST_PER_LEVEL = 50
_FAR = 4 * 1.4826
"""In median absolute deviations: four standard deviations."""
_MOST_CARRIERS = 0.25
"""Of the smaller side. More samples than this may stand apart because they changed."""


def noise_units(levels: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Each CpG's own spread, or if that is less, what is usual at its level of methylation.

    SAM adds one constant to all standard errors. In betas, that would bury the quiet CpGs near 0
    and 1, and leave the top of every list, null or not, to probes whose genotypes form clusters.
    """
    count = np.clip(len(levels) // _FEWEST_PER_LEVEL, 1, _MOST_LEVELS)
    alike = np.array_split(np.argsort(levels), count)
    trend = np.array([np.median([levels[each], spreads[each]], axis=1) for each in alike])
    usual = np.interp(levels, trend[:, 0], trend[:, 1])
    return np.maximum(spreads, usual) + 1e-6 * spreads.mean() + 1e-12


def draw_in_outliers(values: np.ndarray, layout: Layout) -> int:
    """Move the few carriers of a rare allele to the edge of the others, in place, and count them.

    One of them who also has much of a rare cell type would pass for a change in it.
    """
    basis, moved = orthonormal_basis(layout.known).astype(values.dtype), 0
    few = int(_MOST_CARRIERS * min(np.sum(layout.sides < 0), np.sum(layout.sides > 0)))
    if not few or layout.freedom < len(values) / 2:
        return 0
    middle = [(len(values) - 1) // 2, len(values) // 2]
    for part in feature_slices(values):
        own = np.ascontiguousarray(values[:, part].T)
        rest = own - own @ basis @ basis.T
        rest -= np.sort(rest)[:, middle].mean(axis=1, keepdims=True)
        ranked = np.sort(abs(rest))
        limits = np.maximum(_FAR * ranked[:, middle[1]], ranked[:, -few - 1])[:, None]
        excess = rest - rest.clip(-limits, limits)
        values[:, part] -= excess.T
        moved += int(np.count_nonzero(excess))
    return moved
