"""One comparison's tests, prepared once, and run on any range of its labellings."""

import hashlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from decimal import Decimal

import numpy as np

from cssam.core.errors import InputError
from cssam.inference.permute.matching import case_log_odds
from cssam.inference.permute.samplers import (
    BLOCK,
    ExhaustiveSampler,
    LabellingSpace,
    RandomSampler,
    Sampler,
    count_labellings,
)
from cssam.inference.permute.tally import BATCHES, Tally
from cssam.inference.permute.thresholds import Thresholds
from cssam.methods.comparison import Comparison
from cssam.methods.gene_test import GeneTest
from cssam.methods.group_fits import Composition
from cssam.methods.registry import TESTS

MOST_LABELLINGS = 100_000_000

_UNTHINNED_BLOCKS = 3
_PILOT_LABELLINGS = 10
# Labellings go to a test in groups of about this many values, and share one pass over the data.
_VALUES_PER_CALL = 600_000


@dataclass(frozen=True)
class Trial:
    """A test, what it observed, and its part of a tally."""

    name: str
    test: GeneTest
    observed: np.ndarray
    observed_scores: np.ndarray
    thresholds: Thresholds
    slots: slice
    lists: slice


class Experiment:
    def __init__(
        self, comparison: Comparison, relabel: str, permutations: int | str, seed: int
    ) -> None:
        self.comparison, self.relabel = comparison, relabel
        is_case, blocks = comparison.is_case, comparison.blocks
        log_odds = case_log_odds(comparison) if relabel == "matched" else np.zeros(len(is_case))
        self.space = LabellingSpace(is_case, blocks, log_odds)
        self.random = RandomSampler(self.space, seed)
        deconvolves = any(TESTS[name].needs_proportions for name in comparison.tests)
        self._composition = Composition(comparison.proportions) if deconvolves else None
        self._per_call = min(max(_VALUES_PER_CALL // len(comparison.features), 1), BLOCK // BATCHES)
        self.trials = self._prepare_trials()
        possible = count_labellings(is_case, blocks)
        self.size = possible if permutations == "all" else int(permutations)
        # Where enumerating costs no test more than drawing would, the result needs no seed.
        thinned = any(trial.test.thinning > 1 for trial in self.trials)
        drawn = min(self.size, _UNTHINNED_BLOCKS * BLOCK) if thinned else self.size
        self.exhaustive = permutations == "all" or possible <= drawn
        self._sampler: Sampler = self.random
        if self.exhaustive:
            self._sampler, self.size = ExhaustiveSampler(self.space, blocks), possible
        if not any(trial.test.relabelled for trial in self.trials):
            self.size = 1
        self.key = _digest(comparison, relabel, "all" if self.exhaustive else seed)

    def _prepare_trials(self) -> list[Trial]:
        pilot = self._pilot(_PILOT_LABELLINGS)
        trials, slots, lists = [], 0, 0
        for name in self.comparison.tests:
            test = TESTS[name](self.comparison)
            observed = test.statistics(self.comparison.is_case[None], np.float64)[0]
            null = np.concatenate([test.statistics(row[None], np.float32) for row in pilot])
            thresholds = Thresholds(observed, null)
            spare, none = np.zeros((1, thresholds.slots), np.int64), np.zeros(1, np.int64)
            scores = thresholds.count(observed[None], none, none, spare)[0]
            own = slice(slots, slots + thresholds.slots), slice(lists, lists + len(observed))
            trials.append(Trial(name, test, observed, scores, thresholds, *own))
            slots, lists = own[0].stop, own[1].stop
        return trials

    def _pilot(self, count: int) -> np.ndarray:
        """Typical labellings. Their own seed keeps the slots the same in every run."""
        drawn = RandomSampler(self.space, 0).block(1).is_case
        return np.vstack([drawn[self._can_fit(drawn)], self.comparison.is_case])[:count]

    def _can_fit(self, labellings: np.ndarray) -> np.ndarray:
        if self._composition is None:
            return np.ones(len(labellings), dtype=bool)
        return self._composition.factorize(labellings)[2]

    def tally(
        self,
        start: int,
        stop: int,
        threads: int = 1,
        progress: Callable[[int], object] | None = None,
    ) -> Tally:
        """Run labellings `start` to `stop`. `progress` is told how many more are done."""
        if self.size > MOST_LABELLINGS:
            raise InputError(
                f"{self.comparison.name}: {Decimal(self.size):.3g} relabellings are past the limit "
                f"of {MOST_LABELLINGS:,}. Set permutations to a number, such as 100000."
            )
        weights = np.zeros(stop - start, np.int64)
        scores = np.full((stop - start, self.trials[-1].lists.stop, 2), np.nan, np.float32)
        numbers = iter(range(start // BLOCK, -(-stop // BLOCK)))
        stopped = threading.Event()

        def work() -> np.ndarray:
            counts = [np.zeros((BATCHES, each.thresholds.slots), np.int64) for each in self.trials]
            while not stopped.is_set() and (number := next(numbers, None)) is not None:
                first, last = max(start, number * BLOCK), min(stop, (number + 1) * BLOCK)
                own = slice(first - start, last - start)
                self._run_block(number, first % BLOCK, counts, weights[own], scores[own])
                if progress:
                    progress(last - first)
            return np.hstack(counts)

        with ThreadPoolExecutor(threads) as pool:
            try:
                workers = [pool.submit(work) for _ in range(threads)]
                return Tally(np.sum([each.result() for each in workers], axis=0), weights, scores)
            finally:
                stopped.set()

    def _run_block(
        self,
        number: int,
        offset: int,
        counts: list[np.ndarray],
        weights: np.ndarray,
        scores: np.ndarray,
    ) -> None:
        block = self._sampler.block(number)
        labellings = block.is_case[offset : offset + len(weights)]
        # Leaving out what cannot be fitted is fair, as the observed labelling passed that rule too.
        weights[:] = block.weights[offset : offset + len(weights)] * self._can_fit(labellings)
        batches = batch_numbers(offset + np.arange(len(weights)))
        running = [
            (trial, own)
            for trial, own in zip(self.trials, counts, strict=True)
            if self.exhaustive or number < _UNTHINNED_BLOCKS or number % trial.test.thinning == 0
        ]
        is_observed = (labellings == self.comparison.is_case).all(axis=1)
        for rows in np.flatnonzero(is_observed)[:, None]:
            for trial, own in running:
                scores[rows, trial.lists] = trial.thresholds.count(
                    trial.observed[None], weights[rows], batches[rows], own
                )
        others = np.flatnonzero((weights > 0) & ~is_observed)
        for first in range(0, len(others), self._per_call):
            rows = others[first : first + self._per_call]
            chosen, placing = labellings[rows], (weights[rows], batches[rows])
            for trial, own in running:
                statistics = trial.test.statistics(chosen, np.float32)
                scores[rows, trial.lists] = trial.thresholds.count(statistics, *placing, own)

    def seconds_per_labelling(self) -> float:
        """CPU time, from a short probe."""
        seconds = np.zeros((3, len(self.trials)))
        for repeat in range(len(seconds)):
            pilot = self._pilot(self._per_call + repeat)
            for column, trial in enumerate(self.trials):
                labellings = pilot[-max(self._per_call // trial.test.thinning, 1) :]
                counts = np.zeros((1, trial.thresholds.slots), np.int64)
                none = np.zeros(len(labellings), np.int64)
                began = time.thread_time()
                statistics = trial.test.statistics(labellings, np.float32)
                trial.thresholds.count(statistics, none, none, counts)
                share = 1 if self.exhaustive else 1 / trial.test.thinning
                seconds[repeat, column] = (time.thread_time() - began) * share / len(labellings)
        return float(seconds.min(axis=0).sum())


def batch_numbers(labelling_numbers: np.ndarray) -> np.ndarray:
    return labelling_numbers % BLOCK // (BLOCK // BATCHES)


def _digest(comparison: Comparison, *settings: object) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for field in fields(comparison):
        value = getattr(comparison, field.name)
        if isinstance(value, np.ndarray) and value.dtype != object:
            digest.update(repr(value.shape).encode())
            digest.update(np.ascontiguousarray(value).tobytes())
        else:
            with np.printoptions(threshold=2**62, floatmode="unique"):
                digest.update(
                    repr(value.tolist() if isinstance(value, np.ndarray) else value).encode()
                )
    return digest.hexdigest()
