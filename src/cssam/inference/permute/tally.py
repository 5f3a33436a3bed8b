"""What a range of labellings contributes. Tallies add up exactly, so sharding changes nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields

import numpy as np

BATCHES = 10
"""Labellings are dealt into this many batches, whose scatter gives the Monte Carlo error."""


@dataclass(frozen=True)
class Tally:
    counts: np.ndarray
    """Batches x the slots of every list: weighted counts of null statistics."""
    weights: np.ndarray
    """Each labelling's weight: 0 if its groups cannot be fitted."""
    scores: np.ndarray
    """Labellings x lists x (up, down). NaN where a test passed a labelling over."""

    def arrays(self) -> dict[str, np.ndarray]:
        """The tally in the fewest bytes."""
        counts, weights = (
            array.astype(np.min_scalar_type(array.max(initial=0)))
            for array in (self.counts, self.weights)
        )
        return {"counts": counts, "weights": weights, "scores": self.scores}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Tally":
        counts, weights, scores = (arrays[field.name] for field in fields(cls))
        return cls(counts.astype(np.int64), weights.astype(np.int64), scores)


def add_tallies(tallies: Iterable[Tally]) -> Tally:
    """The tally of consecutive ranges, given in order. Only one set of counts is held at a time."""
    counts: np.ndarray | int = 0
    weights, scores = [], []
    for tally in tallies:
        counts += tally.counts
        weights.append(tally.weights)
        scores.append(tally.scores)
    return Tally(np.asarray(counts), np.concatenate(weights), np.concatenate(scores))
