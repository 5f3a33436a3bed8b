"""A quick statistic for any labelling, by which relabelling says how many genes changed.

It takes each gene to have its kind's shares, and the noise as it was measured without the contrast,
but for factors that follow the labelling beyond chance.
"""

import numpy as np

from cssam.methods.joint.kinds import Kind, parts
from cssam.methods.joint.mixture import learn_weights, relative_likelihoods
from cssam.methods.joint.noise import PRIOR_FREEDOM, response_probability

SIGNAL = 0.9
"""Of the variance of a changed gene's z score, the part that the change gives."""
_MOST_OPPOSED = 2
_CACHED_VALUES = 100_000


class Screen:
    def __init__(self, kinds: list[Kind], typical: np.ndarray, opposed: bool = False) -> None:
        """`typical` is labellings x samples, drawn as the null draws them.

        With `opposed`, it also looks for changes that cancel at the mean composition, along the
        main ways in which composition varies. They count only towards a change in any cell type.
        """
        self._kinds = kinds
        shares = kinds[0].patterns[:, :-1]
        axes = np.linalg.svd(shares - shares.mean(axis=0), full_matrices=False)[0]
        self._opposed = axes.T[: min(_MOST_OPPOSED, shares.shape[1] - 1) * opposed]
        self._edges = np.cumsum([0, *(len(kind.genes) for kind in kinds)])
        self._order = np.argsort(np.concatenate([kind.genes for kind in kinds]))
        self._chance = [
            np.mean([_alignment(_marks(kind, each)) for each in typical], axis=0) for kind in kinds
        ]

    def statistics(self, labelling: np.ndarray) -> np.ndarray:
        """A signed row per cell type, from its posterior odds, and a last row for any change.

        That one is from the Bayes factor, which does not grow with how many other genes changed.
        Each is sqrt(2 log(1 + odds)): near a z score if large.
        """
        z, lists = self._z_scores(labelling), self._kinds[0].patterns.shape[1]
        logs = np.zeros((len(z) + 1, z.shape[1]), np.float32)
        logs[1:] = z**2 * (SIGNAL / 2) + float(np.log(1 - SIGNAL) / 2)
        likelihoods = relative_likelihoods(logs)
        teachers = np.ascontiguousarray(likelihoods[:, :: len(self._order) // 2000 + 1])
        made_up = np.r_[0.1 * teachers.shape[1], np.ones(len(z))]
        weights = learn_weights(teachers, made_up, rounds=8)
        likelihoods *= weights[:, None]
        changed = likelihoods[1:].sum(axis=0)
        anywhere = np.log(changed / weights[1:].sum()) + logs.max(axis=0)
        elsewhere = (1 - np.eye(len(logs), dtype=np.float32)[1:lists]) @ likelihoods
        found = np.empty_like(z[:lists])
        np.log1p(likelihoods[1:lists] / elsewhere, out=found[:-1])
        found[-1] = np.maximum(anywhere, np.log1p(np.exp(anywhere.clip(max=30))))
        np.sqrt(2 * found, out=found)
        found[:-1] *= np.sign(z[: lists - 1])
        return found.take(self._order, axis=1)

    def _z_scores(self, labelling: np.ndarray) -> np.ndarray:
        """Patterns x genes, in the order of the kinds."""
        rows = self._kinds[0].patterns.shape[1] + len(self._opposed)
        z = np.empty((rows, len(self._order)), np.float32)
        opposed = self._opposed * (labelling - labelling.mean()).astype(np.float32)
        for kind, chance, start, stop in zip(
            self._kinds, self._chance, self._edges[:-1], self._edges[1:], strict=True
        ):
            marks = _marks(kind, labelling)
            responds = response_probability(_alignment(marks) / (chance + 1e-6))
            precisions = responds / kind.variances.clip(max=1) + (1 - responds) / kind.variances
            marks = np.vstack([marks, opposed @ kind.axes.T])
            weighted = marks * precisions
            weighted /= np.sqrt(np.sum(weighted * marks, axis=1, keepdims=True) + 1e-12)
            own = z[:, start:stop]
            for part in parts(stop - start, len(precisions), _CACHED_VALUES):
                values = kind.values[:, part]
                squares = precisions @ np.square(values) + PRIOR_FREEDOM
                own[:, part] = weighted @ values * np.sqrt((len(values) + PRIOR_FREEDOM) / squares)
            own /= np.sqrt(kind.inflation(labelling))
        return z


def _marks(kind: Kind, labelling: np.ndarray) -> np.ndarray:
    """Patterns x dimensions: what a change of each pattern leaves in the values."""
    return kind.patterns.T * (labelling - labelling.mean()).astype(np.float32) @ kind.axes.T


def _alignment(marks: np.ndarray) -> np.ndarray:
    """How closely each factor follows each mark. By chance it is near a multiple of z squared."""
    squares = marks**2
    return -np.log1p(-0.99 * squares / (squares.sum(axis=1, keepdims=True) + 1e-12))
