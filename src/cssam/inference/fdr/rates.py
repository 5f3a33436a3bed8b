"""False discovery rates, with their Monte Carlo intervals, from a tally's counts."""

import numpy as np
from scipy.special import stdtrit

from cssam.inference.permute.experiment import Trial
from cssam.inference.permute.tally import BATCHES, COUNTS, Tally, batch_numbers
from cssam.methods.gene_test import Fdr


def false_discovery_rates(trial: Trial, tally: Tally, exact: bool) -> tuple[Fdr, Fdr, Fdr]:
    """The estimate, and the low and high ends of its 95% interval."""
    weights = np.bincount(batch_numbers(np.arange(len(tally.weights))), tally.weights, BATCHES)
    counts = tally.sums[COUNTS][weights > 0]
    weights = weights[weights > 0]
    rates = np.full((3, len(Fdr._fields), *trial.observed.shape), np.nan)
    for row, (gene_list, observed) in enumerate(zip(trial.test.lists, trial.observed, strict=True)):
        up, down = trial.thresholds.sides(counts, row)
        sides = [(up + down, observed != 0), (up, observed > 0), (down, observed < 0)]
        slots = trial.thresholds.observed_slots[row]
        for side, (null, members) in enumerate(sides if gene_list.two_sided else sides[:1]):
            called = _at_or_past(np.bincount(slots[members], minlength=null.shape[1]))
            expected = _mean_and_interval(_at_or_past(null), weights, exact)
            # The observed labelling is one of the relabellings, which keeps every rate above 0.
            by_slot = np.maximum(expected / np.maximum(called, 1), 1 / weights.sum())
            is_threshold = np.diff(called, append=0) < 0
            least = np.minimum.accumulate(np.where(is_threshold, by_slot, 1).clip(max=1), axis=1)
            rates[:, side, row] = np.where(members, least[:, slots], 1)
    estimate, low, high = (Fdr(*each) for each in rates)
    return estimate, low, high


def _at_or_past(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts[..., ::-1], axis=-1, dtype=float)[..., ::-1]


def _mean_and_interval(totals: np.ndarray, weights: np.ndarray, exact: bool) -> np.ndarray:
    """From each batch's total: the mean per labelling, and the ends of a t interval."""
    mean = totals.sum(axis=0) / weights.sum()
    batches = len(weights)
    margin: np.ndarray | float = 0 if exact else np.inf
    if not exact and batches > 1:
        scatter = ((totals - np.outer(weights, mean)) ** 2).sum(axis=0) * batches / (batches - 1)
        margin = stdtrit(batches - 1, 0.975) * np.sqrt(scatter) / weights.sum()
    return np.array([mean, mean - margin, mean + margin])
