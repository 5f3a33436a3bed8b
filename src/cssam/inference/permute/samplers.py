"""Where labellings come from: a block of them, with weights, for each block number.

All of them keep the number of cases in each block of samples, and give a labelling a probability
proportional to exp(sum of its cases' log odds): the conditional Bernoulli distribution. Equal log
odds make that uniform.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

BLOCK = 100

# Whole-number weights add up exactly, in any order. These leave an int64 room for 2^23 features.
_TOTAL_WEIGHT = 2**39


class Labellings(NamedTuple):
    is_case: np.ndarray
    weights: np.ndarray


class Sampler(Protocol):
    def block(self, number: int) -> Labellings: ...


def count_labellings(is_case: np.ndarray, blocks: np.ndarray) -> int:
    return math.prod(
        math.comb(int((blocks == block).sum()), int(is_case[blocks == block].sum()))
        for block in np.unique(blocks)
    )


class LabellingSpace:
    """A labelling is a walk through the samples, block by block, that spends the cases."""

    def __init__(self, is_case: np.ndarray, blocks: np.ndarray, log_odds: np.ndarray) -> None:
        self.observed, self.log_odds = is_case, log_odds
        self.order = np.argsort(blocks, kind="stable")
        self.cases = int(is_case.sum())
        # log_ways[i, r + 1] is the log of the total weight of putting r cases at place i or later.
        self.log_ways = np.full((len(is_case) + 1, self.cases + 2), -np.inf)
        self.log_ways[-1, 1] = 0
        later_cases = 0
        for place, sample in reversed(list(enumerate(self.order))):
            after = self.log_ways[place + 1]
            self.log_ways[place, 1:] = np.logaddexp(after[1:], after[:-1] + log_odds[sample])
            later_cases += is_case[sample]
            if place and blocks[self.order[place - 1]] != blocks[sample]:
                self.log_ways[place, np.arange(self.cases + 2) != later_cases + 1] = -np.inf

    def probabilities(self, labellings: np.ndarray) -> np.ndarray:
        return np.exp((labellings * self.log_odds).sum(axis=-1) - self.log_ways[0, -1])


class RandomSampler:
    """Independent draws. The very first labelling is the observed one."""

    def __init__(self, space: LabellingSpace, seed: int) -> None:
        self._space, self._seed = space, seed

    def block(self, number: int) -> Labellings:
        space = self._space
        draws = -np.random.default_rng([self._seed, number]).exponential(
            size=(len(space.order), BLOCK)
        )
        is_case = np.empty((BLOCK, len(space.order)), dtype=bool)
        left = np.full(BLOCK, space.cases)
        for place, sample in enumerate(space.order):
            as_case = space.log_ways[place + 1][left] + space.log_odds[sample]
            is_case[:, sample] = taken = draws[place] <= as_case - space.log_ways[place][left + 1]
            left -= taken
        if number == 0:
            is_case[0] = space.observed
        return Labellings(is_case, np.ones(BLOCK, np.int64))


class ExhaustiveSampler:
    """Every labelling once, weighted by its probability."""

    def __init__(self, space: LabellingSpace, blocks: np.ndarray) -> None:
        self._space = space
        self._uniform = LabellingSpace(space.observed, blocks, np.zeros(len(blocks)))
        self.size = count_labellings(space.observed, blocks)

    def block(self, number: int) -> Labellings:
        space = self._space
        ranks = np.arange(number * BLOCK, min((number + 1) * BLOCK, self.size))
        is_case = np.empty((len(ranks), len(space.order)), dtype=bool)
        left = np.full(len(ranks), space.cases)
        for place, sample in enumerate(space.order):
            as_case = np.rint(np.exp(self._uniform.log_ways[place + 1][left])).astype(np.int64)
            is_case[:, sample] = taken = ranks < as_case
            ranks -= as_case * ~taken
            left -= taken
        if not space.log_odds.any():
            return Labellings(is_case, np.ones(len(is_case), np.int64))
        return Labellings(
            is_case, np.ceil(space.probabilities(is_case) * _TOTAL_WEIGHT).astype(np.int64)
        )
