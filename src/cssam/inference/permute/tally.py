"""What a range of labellings contributes. Tallies add up exactly, so sharding changes nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from cssam.inference.permute.schedule import CHUNK

BATCHES = 10
"""Labellings are dealt into this many batches, whose scatter gives the Monte Carlo error."""

COUNTS = "counts"
"""Batches x the slots of every list: weighted counts of null statistics."""


class Summary(Protocol):
    """Something more to add up from a test's null statistics, beside their counts."""

    key: str
    """A digest of its own code and inputs."""

    def empty(self) -> np.ndarray:
        """Zeros of int64, since only whole numbers add up alike in any order."""

    def add(
        self, statistics: np.ndarray, weights: np.ndarray, numbers: np.ndarray, sums: np.ndarray
    ) -> None:
        """Add labellings x lists x features. `numbers` are the labellings' places in the run."""


@dataclass(frozen=True)
class Tally:
    """Of one test."""

    weights: np.ndarray
    """Each labelling's weight: 0 if the test passed it over or could not fit it."""
    scores: np.ndarray
    """Labellings x lists x (up, down)."""
    sums: dict[str, np.ndarray]
    """The `COUNTS`, and each summary's sums under its name."""

    def arrays(self) -> dict[str, np.ndarray]:
        """The tally in the fewest bytes."""
        whole = {"weights": self.weights, **self.sums}
        return {"scores": self.scores} | {
            name: array.astype(np.result_type(*map(np.min_scalar_type, _ends(array))))
            for name, array in whole.items()
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        sums = {name: arrays[name].astype(np.int64) for name in arrays if name != "scores"}
        return cls(sums.pop("weights"), arrays["scores"], sums)


def _ends(array: np.ndarray) -> tuple[int, int]:
    """Both negative if either is, so that the smallest type for them is a whole-number one."""
    low, high = int(array.min(initial=0)), int(array.max(initial=0))
    return (low, -high - 1) if low < 0 else (low, high)


def add_tallies(tallies: Iterable[Tally]) -> Tally:
    """The tally of consecutive ranges, given in order. Only one set of sums is held at a time."""
    weights, scores = [], []
    sums: dict[str, np.ndarray] = {}
    for tally in tallies:
        for name, array in tally.sums.items():
            sums[name] = sums.get(name, 0) + array
        weights.append(tally.weights)
        scores.append(tally.scores)
    return Tally(np.concatenate(weights), np.concatenate(scores), sums)


def batch_numbers(labelling_numbers: np.ndarray) -> np.ndarray:
    return labelling_numbers % CHUNK // (CHUNK // BATCHES)
