"""Whether a list as a whole stands out, alone and among all the lists that were searched."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cssam.inference.permute.experiment import Experiment
from cssam.inference.permute.tally import Tally
from cssam.inference.permute.thresholds import ROUNDING

DIRECTIONS = {"both": [0, 1], "up": [0], "down": [1]}

# The share of the labellings whose scores show how fast the null's tail falls.
_TAIL = 0.1


class Evidence(NamedTuple):
    p: float
    p_study_wide: float


def list_evidence(
    experiment: Experiment, tallies: Sequence[Tally]
) -> dict[tuple[str, int, str], Evidence]:
    """By test, list number and direction. The study-wide value is Westfall and Young's."""
    p_values: dict[tuple[str, int, str], float] = {}
    least_by_test, levels, any_weight = [], [], np.zeros(experiment.size, np.int64)
    for trial, tally in zip(experiment.trials, tallies, strict=True):
        if not trial.test.relabelled:
            continue
        ran = tally.weights > 0
        weights, least = tally.weights[ran], np.full(np.count_nonzero(ran), np.inf)
        any_weight[ran] = weights
        for row, gene_list in enumerate(trial.test.lists):
            scores = tally.scores[ran, row]
            for direction in DIRECTIONS if gene_list.two_sided else ["both"]:
                sides = DIRECTIONS[direction]
                observed = trial.observed_scores[row, sides].sum()
                null = scores[:, sides].sum(axis=1)
                shares = _shares_as_high(np.append(null, observed), np.append(weights, 0))
                p_values[trial.name, row, direction] = shares[-1]
                if trial.thinned:
                    shares[shares == shares.min()] *= _lead_of_the_highest(null)
                levels.append(shares[-1])
                np.minimum(least, shares[:-1], out=least)
        spread = np.full(len(ran), np.nan)
        spread[ran] = least
        least_by_test.append(spread)
    study_wide = _least_p_shares(least_by_test, any_weight, np.array(levels))
    return {
        key: Evidence(p, max(p, adjusted))
        for (key, p), adjusted in zip(p_values.items(), study_wide, strict=True)
    }


def _shares_as_high(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = np.argsort(scores)
    at_or_above = np.cumsum(weights[order][::-1])[::-1]
    shares = np.empty(len(scores))
    shares[order] = at_or_above[np.searchsorted(scores[order], scores[order] * (1 - ROUNDING))]
    return shares / at_or_above[0]


def _lead_of_the_highest(scores: np.ndarray) -> float:
    """The chance of so long a lead over the second score, if the tail of their logs is exponential.

    With few labellings, each list's highest has the same p, and the best of a dozen lists can then
    never stand out. This breaks that tie. It treats all labellings alike, so the test stays valid.
    """
    tail = np.sort(scores)[::-1][: int(_TAIL * len(scores))].astype(float)
    if len(tail) < 3 or not 0 < tail[-1] < tail[1]:
        return 1.0
    return (tail[1] / tail[0]) ** (1 / np.log(tail[1:-1] / tail[-1]).mean())


def _least_p_shares(
    least_by_test: list[np.ndarray], weights: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """The share of labellings whose least p, over all tests, reaches each level.

    A costly test saw only some labellings (the rest are NaN). So each test in turn adds the share
    that it alone brings to a level, measured on the labellings that it and those before it saw.
    """
    shares = np.zeros(len(levels))
    before = np.full(len(weights), np.inf)
    for least in sorted(least_by_test, key=lambda each: int(np.isnan(each).sum())):
        after = np.minimum(before, least)
        seen = weights * ~np.isnan(after)
        added = [seen[(after <= level) & (before > level)].sum() for level in levels]
        shares += np.array(added) / seen.sum()
        before = after
    return shares.clip(max=1)
