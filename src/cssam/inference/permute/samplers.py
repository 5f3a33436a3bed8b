"""Where labellings come from: a chunk of them, with weights, for each seed and chunk number."""

from typing import NamedTuple

import numpy as np

from cssam.inference.permute.exchange import Exchange
from cssam.inference.permute.matching import case_log_odds, explained_part
from cssam.inference.permute.schedule import CHUNK
from cssam.inference.permute.spaces import GroupSpace, NumberSpace


class Labellings(NamedTuple):
    values: np.ndarray
    """Labellings x samples."""
    weights: np.ndarray
    is_observed: np.ndarray


class Relabelling:
    """Two groups swap labels. A number keeps what the conditions explain, and the rest moves."""

    def __init__(
        self,
        contrast: np.ndarray,
        two_groups: bool,
        exchange: Exchange,
        conditions: np.ndarray,
        matched: bool,
    ) -> None:
        self.exchange, self.matched = exchange, matched
        values, strata = exchange.unit_means(contrast), exchange.strata
        self.space: GroupSpace | NumberSpace
        if two_groups:
            is_case = values > 0.5
            log_odds = case_log_odds(is_case, conditions, exchange)
            bound, free = (GroupSpace(is_case, strata, each) for each in (log_odds, 0 * log_odds))
            self.space, self.is_conditioned = bound if matched else free, bool(log_odds.any())
            moved, moved_freely = map(_labels_moved, (bound, free))
        else:
            values = exchange.within_strata(values)
            explained = explained_part(values, conditions, exchange)
            self.space = NumberSpace(values - explained * matched, strata)
            self.is_conditioned = bool(explained.any())
            moved, moved_freely = np.sum((values - explained) ** 2), np.sum(values**2)
        self.mobility = float(moved / moved_freely) if moved_freely else 1.0
        """How far matched relabellings move from the observed labelling, against free ones."""
        self._fixed = contrast - self.space.observed[exchange.units]

    def drawn(self, seed: int, chunk: int) -> Labellings:
        """Independent draws. The very first labelling is the observed one."""
        units = self.space.draw(np.random.default_rng([seed, chunk]), CHUNK)
        if chunk == 0:
            units[0] = self.space.observed
        return self._by_sample(units, np.ones(CHUNK, np.int64))

    def enumerated(self, chunk: int) -> Labellings:
        """Every labelling once, weighted by its probability."""
        ranks = np.arange(chunk * CHUNK, min((chunk + 1) * CHUNK, self.space.count))
        return self._by_sample(*self.space.at_ranks(ranks))

    def typical(self) -> np.ndarray:
        return self.drawn(0, 1).values

    def _by_sample(self, units: np.ndarray, weights: np.ndarray) -> Labellings:
        values = np.ascontiguousarray(self._fixed + units[:, self.exchange.units])
        return Labellings(values, weights, (units == self.space.observed).all(axis=1))


def _labels_moved(space: GroupSpace) -> float:
    return float(np.mean(space.draw(np.random.default_rng(0), 3 * CHUNK) != space.observed))
