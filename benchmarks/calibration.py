"""Does each default test hold its stated FDR and its study-wide p, with and without true changes?

The true changes all go one way, in 5% to 20% of the genes, inside one cell type.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.hard_designs import CASES, GENES, Draw
from benchmarks.measure import Measurement

DRAWS, LEVEL = 100, 0.1
SIDES = ["fdr", "fdr_up", "fdr_down"]


def false_shares(genes: pd.DataFrame, is_true: pd.Series) -> pd.Series:
    """Of each list's calls, by test, cell type and direction. A list with no call has none."""
    called = genes[SIDES] <= LEVEL
    false = called & ~is_true.to_numpy()[:, None]
    false["fdr_down"] = called["fdr_down"]
    lists = [genes["test"], genes["cell_type"]]
    shares = false.groupby(lists).sum() / called.groupby(lists).sum().clip(lower=1)
    return shares.where(genes[SIDES].notna().groupby(lists).any()).stack().dropna()


def with_changes(draw: Draw, rng: np.random.Generator) -> tuple[Draw, str, pd.Index]:
    """Large enough to move the whole sample by about half a log2 unit between the term's ends."""
    cell_type = draw.proportions.mean().nlargest(3).index[rng.integers(3)]
    changed = rng.random(GENES) < rng.uniform(0.05, 0.2)
    size = 0.25 / draw.proportions[cell_type].mean() / draw.term.std()
    return draw.planted(cell_type, size * changed), cell_type, draw.expression.columns[changed]


def calibrate(case: str, draws: int = DRAWS, **settings) -> Iterator[Measurement]:
    without, beside, least = [], [], []
    for number in range(draws):
        rng = np.random.default_rng(number)
        draw = CASES[case](rng)
        result = draw.analyze(seed=number, **settings)
        without.append(false_shares(result.genes, pd.Series(False, result.genes.index)))
        least.append(result.summary.groupby("family")["p_study_wide"].min())
        draw, cell_type, changed = with_changes(draw, rng)
        genes = draw.analyze(seed=number, **settings).genes
        is_true = genes["feature"].isin(changed) & genes["cell_type"].isin([cell_type, "all"])
        beside.append(false_shares(genes, is_true))
    # Where the term follows composition, the tissue truly differs.
    differs = "following neutrophils" in case
    for what, shares in (("no change", without), ("one-way changes", beside)):
        for test, lists in pd.DataFrame(shares).mean().groupby(level="test"):
            if not (differs and test == "whole_tissue"):
                name = f"{case}, {what}, {test}: false share at FDR {LEVEL}"
                yield Measurement(f"{name}, mean of lists", lists.mean(), "")
                yield Measurement(f"{name}, worst list", lists.max(), "")
    for family, share in (pd.DataFrame(least) <= 0.05).mean().items():
        if not (differs and family == "tissue"):
            yield Measurement(f"{case}, {family}: study-wide p <= 0.05", share, "")


def run() -> Iterator[Measurement]:
    for case in CASES:
        yield from calibrate(case)
