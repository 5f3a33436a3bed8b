"""The labellings that a contrast's units can have, to draw from or to enumerate."""

import math

import numpy as np

# Whole-number weights add up exactly, in any order. These leave an int64 room for 2^23 features.
_TOTAL_WEIGHT = 2**39


class GroupSpace:
    """Each stratum keeps its number of cases, and a labelling's probability is proportional to
    exp(sum of its cases' log odds): the conditional Bernoulli distribution.

    A labelling is a walk through the units, stratum by stratum, that spends the cases.
    """

    def __init__(self, is_case: np.ndarray, strata: np.ndarray, log_odds: np.ndarray) -> None:
        self.observed, self.log_odds, self._strata = is_case, log_odds, strata
        self._order = np.argsort(strata, kind="stable")
        self._cases = int(is_case.sum())
        self._log_ways = self._ways(log_odds)
        sizes, cases = np.bincount(strata), np.bincount(strata, is_case).astype(int)
        self.count = math.prod(map(math.comb, sizes.tolist(), cases.tolist(), strict=True))
        is_mirrored = np.all((2 * cases == sizes) | (cases == 0) | (cases == sizes))
        self.distinct = self.count // (2 if is_mirrored else 1)
        self.observed_probability = float(self._probabilities(is_case))

    def _ways(self, log_odds: np.ndarray) -> np.ndarray:
        """At [i, r + 1], the log of the total weight of putting r cases at place i or later."""
        ways = np.full((len(log_odds) + 1, self._cases + 2), -np.inf)
        ways[-1, 1], later_cases = 0, 0
        for place, unit in reversed(list(enumerate(self._order))):
            after = ways[place + 1]
            ways[place, 1:] = np.logaddexp(after[1:], after[:-1] + log_odds[unit])
            later_cases += self.observed[unit]
            if place and self._strata[self._order[place - 1]] != self._strata[unit]:
                ways[place, np.arange(self._cases + 2) != later_cases + 1] = -np.inf
        return ways

    def _probabilities(self, labellings: np.ndarray) -> np.ndarray:
        return np.exp((labellings * self.log_odds).sum(axis=-1) - self._log_ways[0, -1])

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        draws = -rng.exponential(size=(len(self._order), count))
        is_case = np.empty((count, len(self._order)), dtype=bool)
        left = np.full(count, self._cases)
        for place, unit in enumerate(self._order):
            as_case = self._log_ways[place + 1][left] + self.log_odds[unit]
            is_case[:, unit] = taken = draws[place] <= as_case - self._log_ways[place][left + 1]
            left -= taken
        return is_case

    def at_ranks(self, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The labellings of those numbers, and their weights."""
        is_matched = self.log_odds.any()
        ways = self._ways(0 * self.log_odds) if is_matched else self._log_ways
        is_case = np.empty((len(ranks), len(self._order)), dtype=bool)
        left = np.full(len(ranks), self._cases)
        for place, unit in enumerate(self._order):
            as_case = np.rint(np.exp(ways[place + 1][left])).astype(np.int64)
            is_case[:, unit] = taken = ranks < as_case
            ranks = ranks - as_case * ~taken
            left -= taken
        weights = (
            self._probabilities(is_case) * _TOTAL_WEIGHT if is_matched else np.ones(len(ranks))
        )
        return is_case, np.ceil(weights).astype(np.int64)


class NumberSpace:
    """Every order of the units' values within each stratum, all equally likely."""

    def __init__(self, values: np.ndarray, strata: np.ndarray) -> None:
        self.observed, self._strata = values, strata
        self._order = np.argsort(strata, kind="stable")
        self.count = math.prod(map(math.factorial, np.bincount(strata).tolist()))
        ties = np.unique([strata, values.round(9)], axis=1, return_counts=True)[1]
        different = self.count // math.prod(map(math.factorial, ties.tolist()))
        self.distinct = max(different // 2, 1)
        self.observed_probability = 1 / different

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        sources = np.argsort(self._strata + rng.random((count, len(self._strata))), axis=1)
        values = np.empty(sources.shape)
        values[:, self._order] = self.observed[sources]
        return values

    def at_ranks(self, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A rank's digits, in mixed radix, are the swaps of a Fisher-Yates shuffle."""
        values, rows = np.tile(self.observed, (len(ranks), 1)), np.arange(len(ranks))
        ends = np.cumsum(np.bincount(self._strata))
        for place, unit in enumerate(self._order):
            ranks, step = np.divmod(ranks, ends[self._strata[unit]] - place)
            other = self._order[place + step]
            values[rows, unit], values[rows, other] = values[rows, other], values[rows, unit]
        return values, np.ones(len(rows), np.int64)
