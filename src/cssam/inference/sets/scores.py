"""Each set's score under a labelling, and the null scores' histogram, which the shards add up."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from cssam.core.fingerprint import code_fingerprint
from cssam.inference.permute.schedule import CHUNK, sees_chunk

CAP = 4
"""A feature counts for at most this many root mean squares, so that one gene cannot carry a set."""

_EDGES = 2 * np.sinh(np.linspace(-3, 3, 161))
CENTRES = (_EDGES[1:] + _EDGES[:-1]) / 2
"""Of the histogram's bins, which are some 4% wide in the tails. The last two have no end."""

_TINY = np.finfo(np.float32).tiny


class SetScores:
    """A summary of the engine's: lists x sets x bins."""

    def __init__(
        self,
        members: csr_array,
        probes: csr_array,
        lists: np.ndarray,
        typical: Iterable[np.ndarray],
        thinned: bool,
    ) -> None:
        """`lists` are the test's rows to score, and `typical` yields some null statistics."""
        self._members, self._probes, self.lists, self._thinned = members, probes, lists, thinned
        self._counts = np.diff(probes.indptr).astype(np.float32)
        sizes = np.diff(members.indptr)
        self._chance = np.sqrt(sizes * (1 - sizes / len(self._counts)), dtype=np.float32)
        usual = [(self.by_set(genes) ** 2, _mean(genes**2)) for genes in map(self.by_gene, typical)]
        self._set_variance, self._gene_variance = (
            np.concatenate(each).mean(axis=0) for each in zip(*usual, strict=True)
        )
        digest = hashlib.sha256(f"{code_fingerprint(Path(__file__))} {thinned}".encode())
        for array in (lists, members.indptr, members.indices, probes.indptr, probes.indices):
            digest.update(array.astype(np.int64).tobytes())
        self.key = digest.hexdigest()

    def empty(self) -> np.ndarray:
        return np.zeros((len(self.lists), len(self._chance), len(CENTRES)), np.int64)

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
        genes = self.by_gene(statistics)
        # Where many genes change, any handful of them lies further from 0 than is usual.
        excess = np.maximum(_mean(genes**2) - self._gene_variance, _TINY)
        return self.by_set(genes) / np.sqrt(self._set_variance + excess)

    def by_gene(self, statistics: np.ndarray) -> np.ndarray:
        """Labellings x lists x genes, centred, from labellings x all the lists x features."""
        values = np.ascontiguousarray(statistics[:, self.lists], np.float32)
        cap = CAP * np.sqrt(_mean(values**2).mean(axis=1, keepdims=True))
        genes = self._join_probes(np.clip(values, -cap, cap, out=values))
        return genes - _mean(genes)

    def by_set(self, genes: np.ndarray) -> np.ndarray:
        """Sums that would have the genes' own spread, if the sets were drawn at random."""
        return _sum(self._members, genes) / self._chance

    def _join_probes(self, values: np.ndarray) -> np.ndarray:
        """Each gene's sum, scaled so that its spread does not depend on its number of probes."""
        counts, pairs = self._counts, self._counts * (self._counts - 1)
        measured = values.take(self._probes.indices, axis=2)
        if not pairs.any():
            return measured
        centre = _mean(measured)
        sums = _sum(self._probes, values) - counts * centre
        squares = ((measured - centre) ** 2).sum(axis=2, keepdims=True)
        products = (sums**2).sum(axis=2, keepdims=True) - squares
        variance = np.maximum(squares / counts.sum(), _TINY)
        correlation = np.clip(products / pairs.sum() / variance, 0, 1)
        return sums / np.sqrt(counts + pairs * correlation)


def bins_of(scores: np.ndarray) -> np.ndarray:
    return np.searchsorted(_EDGES[1:-1], scores)


def _mean(values: np.ndarray) -> np.ndarray:
    return values.mean(axis=2, keepdims=True)


def _sum(groups: csr_array, values: np.ndarray) -> np.ndarray:
    """In C order, in which a labelling's later sums do not depend on those beside it."""
    sums = groups @ values.reshape(-1, values.shape[2]).T
    return np.ascontiguousarray(sums.T).reshape(*values.shape[:2], -1)
