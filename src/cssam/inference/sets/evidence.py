"""From the observed scores and the null's histogram to each set's statistic, p and FDR."""

import numpy as np

from cssam.inference.sets.scores import CENTRES, bins_of


def set_evidence(
    observed: np.ndarray, null: np.ndarray, credit: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lists x sets. `credit`, from 0 to 1, is how much of a set's score each list may claim."""
    lists = zip(observed, null, credit, strict=True)
    statistic, p = np.array([_of_list(*each) for each in lists]).swapaxes(0, 1)
    # Each list is read alone, and all are searched for any finding, so both must hold the rate.
    overall = _benjamini_hochberg(p.ravel()).reshape(p.shape)
    return statistic, p, np.maximum([_benjamini_hochberg(each) for each in p], overall)


def _of_list(
    scores: np.ndarray, null: np.ndarray, credit: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    shares = null / null[0].sum()
    # Each side has its own scale, as the null is lopsided if the groups or the noise are.
    variance = np.ones(shares.shape)
    for side in (CENTRES < 0, CENTRES > 0):
        mass = shares[:, side].sum(axis=1, keepdims=True)
        squares = shares[:, side] @ CENTRES[side, None] ** 2
        variance[:, side] = np.divide(squares, mass, out=np.ones_like(mass), where=mass > 0)
    standard = abs(CENTRES) / np.sqrt(variance)

    # The null is binned, so the observed score is too, which keeps the two exchangeable.
    own = np.arange(len(scores)), bins_of(scores)
    reached = standard[own] * credit

    order = np.argsort(-standard[shares > 0], kind="stable")
    past = np.r_[0, np.cumsum(shares[shares > 0][order])] / len(scores)
    pooled = past[np.searchsorted(-standard[shares > 0][order], -reached, side="right")]
    # A set whose own null has longer tails than most gets no benefit from the pool.
    alone = (shares * (standard > standard[own][:, None])).sum(axis=1)
    return scores * credit / np.sqrt(variance[own]), np.maximum(pooled, alone).clip(max=1)


def _benjamini_hochberg(p: np.ndarray) -> np.ndarray:
    order = np.argsort(-p)
    rates = np.empty_like(p)
    rates[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return rates
