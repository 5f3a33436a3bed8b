"""The joint test on bulk samples summed from donors' sorted cells, where the answer is known."""

import warnings
from collections.abc import Iterable, Iterator
from functools import cache

import anndata
import donors
import numpy as np
import pandas as pd

import cssam
from benchmarks.measure import SHARED, Measurement
from benchmarks.proportions import SINGLE_CELLS

SEEDS = (1, 2, 3)
STUDY = ["cohort", "kind", "changed"]


def score(study: donors.Study, **settings) -> dict[str, float]:
    groups = pd.Series(np.where(study.is_case, "case", "control"), study.counts.columns)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        genes = cssam.analyze(
            study.counts,
            study.proportions,
            groups,
            "control",
            **{"tests": ["joint"], "permutations": 200, "threads": 1} | settings,
        ).genes
    table = genes.pivot(index="feature", columns="cell_type", values=["statistic", "fdr"])
    return donors.score(study, table["statistic"], table["fdr"])


def scores(seeds: Iterable[int], **settings) -> pd.DataFrame:
    """A row per study and seed. The real labels are the same for every seed, so they run once."""
    first, *_ = seeds = list(seeds)
    return pd.DataFrame(
        dict(zip(STUDY, names, strict=True), seed=seed) | score(study, **settings)
        for seed in seeds
        for *names, study in donors.suite(seed)
        if seed == first or names[1] != "as_is"
    )


def totals(name: str, table: pd.DataFrame) -> Iterator[Measurement]:
    """`table` has a row per study."""
    right, wrong = table.right.sum(), table.wrong.sum()
    yield Measurement(f"{name}: right at FDR 0.1", right, "calls")
    yield Measurement(f"{name}: wrong there", 100 * wrong / max(right + wrong, 1), "%")
    yield Measurement(f"{name}: right in a top list 20% wrong", table.ranked.sum(), "calls")


def summarize(table: pd.DataFrame) -> Iterator[Measurement]:
    means = table.groupby(STUDY).mean()
    real = means.index.get_level_values("kind") == "as_is"
    yield from totals("real labels", means[real])
    yield from totals("grafts", means[~real])
    calls = (means.right + means.wrong)[~real]
    wrong = 100 * (means.wrong / calls)[calls.index[calls >= 100]]
    yield Measurement(f"most wrong of a graft, {' '.join(wrong.idxmax())}", wrong.max(), "%")

    peers = pd.read_csv(SHARED / "expected/donors_scores.tsv", sep="\t")
    best = peers.query("method != 'share_model_with_profiles'").groupby(STUDY).ranked.max()
    ratios = (table.query("seed == 1").set_index(STUDY).ranked / best[best >= 100]).dropna()
    yield Measurement("ranking over the best other method's, median", ratios.median(), "x")
    for names, ratio in ratios[ratios < 0.8].items():
        yield Measurement(f"the same, {' '.join(names)}", ratio, "x")


def with_profiles() -> Iterator[Measurement]:
    """The blood studies of seed 1, with profiles from the other cohort or from single cells."""
    berlin, bonn = (donors.load(name).profiles() for name in ("covid_berlin", "covid_bonn"))
    rows = []
    for cohort, kind, _, study in donors.suite(1):
        if cohort != "cortex" and kind != "even":
            other = bonn if cohort == "covid_berlin" else berlin
            sources = {"no profiles": None, "other cohort": other, "single cells": single_cells()}
            rows += [
                {"real": kind == "as_is", "source": source} | score(study, profiles=profiles)
                for source, profiles in sources.items()
            ]
    for (real, source), table in pd.DataFrame(rows).groupby(["real", "source"]):
        yield from totals(f"blood, {'real labels' if real else 'grafts'}, {source}", table)


@cache
def single_cells() -> pd.DataFrame:
    """Bead-sorted cells of one healthy donor, which lack plasmablasts."""
    cells = anndata.read_h5ad(SINGLE_CELLS["reference"]["expression"])
    merged = {part: name for name, each in SINGLE_CELLS["merge"].items() for part in each}
    names = cells.obs["cell_type"].astype(str).map(merged)
    return cells.to_df().groupby(names).mean().T


def run() -> Iterator[Measurement]:
    yield from summarize(scores(SEEDS))
    yield from with_profiles()
