"""How much of a planted change is still found with a batch or with pairs, and how much could be.

Subjects with large effects leave only the differences within pairs. Least squares says how much
that raises the effect's variance. The limit is the recall in the same study without subjects, when
the change is shrunk to match.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.hard_designs import GENES, Draw, shuffled, with_batch, with_subjects
from benchmarks.measure import Measurement

DRAWS, CHANGED, LEVEL = 20, 100, 0.15


def noise_whitener(draw: Draw, test: str) -> np.ndarray:
    """The tests weigh samples by their noise, and `joint` also by how they vary together."""
    values = draw.expression - draw.expression.mean()
    covariance = np.cov(values / values.std())
    covariance += 0.01 * np.trace(covariance) / len(values) * np.eye(len(values))
    covariance = covariance if test == "joint" else np.diag(np.diag(covariance))
    return np.linalg.inv(np.linalg.cholesky(covariance))


def effect_variance(draw: Draw, pairs: np.ndarray | None, test: str, cell_type: str) -> float:
    """By generalised least squares, in the model that the test fits."""
    x, shares = draw.term[:, None], draw.proportions.to_numpy()
    own = np.asarray(draw.proportions.columns == cell_type, float)
    tested, known, mix = {
        "whole_tissue": (x, np.ones_like(x), np.ones(1)),
        "adjusted": (x * shares, shares, shares.mean(axis=0)),
        "cell_type": (x * shares, shares, own),
        "joint": (x * shares @ own[:, None], np.ones_like(x), np.ones(1)),
    }[test]
    subjects = [] if pairs is None else [np.eye(len(x) // 2)[pairs]]
    solver = np.linalg.pinv(noise_whitener(draw, test) @ np.hstack([tested, known, *subjects]))
    return float(np.sum((mix @ solver[: len(mix)]) ** 2))


def recall(test: str, cell_type: str, size: float, nuisance: str, draws: int) -> float:
    found = []
    for number in range(draws):
        rng = np.random.default_rng(number)
        draw = shuffled(rng, cases=12)
        changes = size * rng.choice([-1, 1], GENES) * (np.arange(GENES) < CHANGED)
        pairs = with_subjects(draw, rng)
        if nuisance == "limit":
            subjects = None, pairs.columns["subject"]
            free, bound = (effect_variance(draw, each, test, cell_type) for each in subjects)
            changes *= np.sqrt(free / bound)
        elif nuisance == "a batch":
            draw = with_batch(draw, rng.permutation(24) % 2, rng)
        elif nuisance == "pairs":
            draw = pairs
        genes = draw.planted(cell_type, changes).analyze(tests=[test], normalize="none").genes
        own = genes[genes.cell_type.isin([cell_type, "all"])]
        found.append((own.fdr[:CHANGED] <= LEVEL).mean())
    return float(np.mean(found))


def size_that_finds_half(test: str, cell_type: str) -> float:
    low, high = 0.25, 32.0
    for _ in range(6):
        size = (low * high) ** 0.5
        if recall(test, cell_type, size, "none", DRAWS // 4) < 0.5:
            low = size
        else:
            high = size
    return high


def run() -> Iterator[Measurement]:
    for test, cell_type in (
        ("whole_tissue", "Neutrophils"),
        ("adjusted", "Neutrophils"),
        ("cell_type", "Neutrophils"),
        ("cell_type", "Lymphocytes"),
        ("joint", "Neutrophils"),
        ("joint", "Lymphocytes"),
    ):
        size = size_that_finds_half(test, cell_type)
        plain = recall(test, cell_type, size, "none", DRAWS)
        yield Measurement(f"{test}, {size:.2f} log2 in {cell_type}: recall", plain, "")
        for nuisance in ("a batch", "pairs", "limit"):
            kept = recall(test, cell_type, size, nuisance, DRAWS) / plain
            yield Measurement(f"share kept: {nuisance}", kept, "")
