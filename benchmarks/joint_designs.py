"""The joint test beside TOAST's model, on a trait or an interaction planted in one cell type."""

from collections.abc import Iterator

import numpy as np
from studies import recall

from benchmarks.hard_designs import CASES, GENES, Draw
from benchmarks.measure import Measurement

DRAWS, CHANGED = 6, 100
# Design, cell type, and the change in log2 per unit of the term.
PLANTED = (
    ("trait", "Neutrophils", 1.5),
    ("trait", "Lymphocytes", 3.0),
    ("trait following neutrophils", "Neutrophils", 2.0),
    ("interaction", "Lymphocytes", 4.0),
    ("interaction in subjects", "Neutrophils", 2.5),
)


def toast(draw: Draw) -> np.ndarray:
    """Cell types x genes: |t| in least squares on the proportions times every term."""
    shares, values = draw.proportions.to_numpy(), draw.expression.to_numpy()
    others = [draw.columns[name] for name in ("x", "time")] if "time" in draw.columns else []
    columns = [shares * np.c_[term] for term in (draw.term, np.ones(len(shares)), *others)]
    if "subject" in draw.columns:
        columns.append(np.eye(len(shares))[draw.columns["subject"]])
    design = np.hstack(columns)
    solver = np.linalg.pinv(design)
    spread = np.linalg.norm(values - design @ (solver @ values), axis=0)
    tested = solver[: shares.shape[1]]
    return abs(tested @ values) / np.linalg.norm(tested, axis=1)[:, None] / spread


def recalls(case: str, cell_type: str, size: float, seed: int) -> tuple[float, float]:
    rng = np.random.default_rng(seed)
    draw, changed = CASES[case](rng), np.arange(GENES) < CHANGED
    draw = draw.planted(cell_type, size * rng.choice([-1, 1], GENES) * changed)
    truth = np.outer(draw.proportions.columns == cell_type, changed)
    genes = draw.analyze(tests=["joint"], normalize="none").genes
    found = genes.pivot(index="cell_type", columns="feature", values="statistic")
    found = found.reindex(index=draw.proportions.columns, columns=draw.expression.columns)
    return recall(abs(found.fillna(0).to_numpy()), truth), recall(toast(draw), truth)


def run() -> Iterator[Measurement]:
    for case, cell_type, size in PLANTED:
        means = np.mean([recalls(case, cell_type, size, seed) for seed in range(DRAWS)], axis=0)
        for method, mean in zip(("joint", "TOAST"), means, strict=True):
            yield Measurement(f"{case}, {size:g} log2 in {cell_type}: recall, {method}", mean, "")
