"""Each set's score under a labelling, and the null scores' histogram, which the shards add up."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from cssam.core.fingerprint import code_fingerprint
from cssam.inference.permute.schedule import CHUNK, sees_chunk
from cssam.methods.gene_test import GeneList

CAP = 4
"""A feature counts for at most this many root mean squares, so that one gene cannot carry a set."""

_EDGES = 2 * np.sinh(np.linspace(-3, 3, 162))
CENTRES = np.round((_EDGES[1:] + _EDGES[:-1]) / 2, 9)
"""Of the histogram's bins, which are some 4% wide in the tails. The outer two have no end."""

_TINY = np.finfo(np.float32).tiny


class SetScores:
    """A summary of the engine's: lists x sets x bins."""

    def __init__(
        self,
        members: csr_array,
        probes: csr_array,
        lists: Sequence[GeneList],
        typical: Iterable[np.ndarray],
        thinned: bool,
    ) -> None:
        """`lists` are the test's, and `typical` yields some of its null statistics."""
        self._members, self._probes, self._thinned = members, probes, thinned
        self.signed = np.array([each.two_sided for each in lists])
        self._counts = np.diff(probes.indptr).astype(np.float32)
        self._sizes = sizes = np.diff(members.indptr).astype(np.float32)
        self._chance = np.sqrt(sizes * (1 - sizes / len(self._counts)))
        usual = [(sums**2, spread) for sums, spread in map(self._sums, typical)]
        self._set_variance, self._gene_variance = (
            np.concatenate(each).mean(axis=0) for each in zip(*usual, strict=True)
        )
        digest = hashlib.sha256(f"{code_fingerprint(Path(__file__))} {thinned}".encode())
        for array in (members.indptr, members.indices, probes.indptr, probes.indices):
            digest.update(array.astype(np.int64).tobytes())
        self.key = digest.hexdigest()

    def empty(self) -> np.ndarray:
        return np.zeros((*self._set_variance.shape, len(CENTRES)), np.int64)

    def add(
        self, statistics: np.ndarray, weights: np.ndarray, numbers: np.ndarray, sums: np.ndarray
    ) -> None:
        # The pooled null is already thousands of times finer than one set's, so few are enough.
        seen = np.array([sees_chunk(number // CHUNK, self._thinned) for number in numbers])
        if seen.any():
            bins = bins_of(self.score(statistics[seen]))
            places = bins.reshape(len(bins), -1) + np.arange(0, sums.size, len(CENTRES))
            for each, weight in zip(places, weights[seen], strict=True):
                sums.reshape(-1)[each] += weight

    def score(self, statistics: np.ndarray) -> np.ndarray:
        """Labellings x lists x sets, each with a null variance near 1."""
        sums, variance = self._sums(statistics)
        # Where many genes change, any handful of them lies further from 0 than is usual.
        excess = np.maximum(variance - self._gene_variance, _TINY)
        return sums / np.sqrt(self._set_variance + excess)

    def _sums(self, statistics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sets' sums, and the genes' variance, which is that of a random set's sum."""
        genes, level = self.by_gene(self._evidence(statistics))
        apart = self.by_set(genes)
        # A set that stays still is not down because the rest go up, so it gets the lesser distance.
        moved = apart + level * self._sizes / self._chance
        return np.clip(apart, moved.clip(max=0), moved.clip(min=0)), _mean(genes**2)

    def _evidence(self, statistics: np.ndarray) -> np.ndarray:
        values = np.ascontiguousarray(statistics[:, self.signed], np.float32)
        if not self.signed.all():
            # Such a test is far surer that a gene changed than where, so a set is tested once, by
            # its genes' evidence of any change, and is placed afterwards.
            anywhere = statistics[:, self.signed.argmin(), None].astype(np.float32)
            direction = np.sign(values.sum(axis=1, keepdims=True))
            values = direction * (anywhere - anywhere.min(axis=2, keepdims=True))
        cap = CAP * np.sqrt(_mean(values**2).mean(axis=1, keepdims=True))
        return np.clip(values, -cap, cap)

    def by_gene(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From labellings x lists x features: each gene's distance from the mean, and that mean.

        A gene's probes are summed, and scaled so that its spread does not depend on their number.
        """
        counts, pairs = self._counts, self._counts * (self._counts - 1)
        measured = values.take(self._probes.indices, axis=2)
        centre = _mean(measured)
        if not pairs.any():
            return measured - centre, centre
        sums = _sum(self._probes, values) - counts * centre
        squares = ((measured - centre) ** 2).sum(axis=2, keepdims=True)
        products = (sums**2).sum(axis=2, keepdims=True) - squares
        variance = np.maximum(squares / counts.sum(), _TINY)
        correlation = np.clip(products / pairs.sum() / variance, 0, 1)
        spreads = np.sqrt(counts + pairs * correlation)
        mean = _mean(sums / spreads)
        return sums / spreads - mean, mean + centre * _mean(counts / spreads)

    def by_set(self, genes: np.ndarray) -> np.ndarray:
        return _sum(self._members, genes) / self._chance


def bins_of(scores: np.ndarray) -> np.ndarray:
    return np.searchsorted(_EDGES[1:-1], scores)


def _mean(values: np.ndarray) -> np.ndarray:
    return values.mean(axis=2, keepdims=True)


def _sum(groups: csr_array, values: np.ndarray) -> np.ndarray:
    """In C order, in which a labelling's later sums do not depend on those beside it."""
    sums = groups @ values.reshape(-1, values.shape[2]).T
    return np.ascontiguousarray(sums.T).reshape(*values.shape[:2], -1)
