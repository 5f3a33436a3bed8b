"""Normal scores: agreement with R's pickgene, and speed."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import studies

import cssam
from benchmarks.measure import SHARED, Measurement, best_seconds
from cssam.core.dataset import Proportions
from cssam.inference.design.build import build_design
from cssam.inference.design.study import Study
from cssam.methods.normal_scores.procedure import NormalScores
from cssam.studies.slides.methods import normal_scores_table

cpu_seconds = partial(best_seconds, clock=time.process_time)


def run() -> Iterator[Measurement]:
    yield from agreement()
    for features in (5_000, 54_675, 500_000):
        yield from speed(studies.kidney(features))


def agreement() -> Iterator[Measurement]:
    table = pd.read_csv(SHARED / "data/two_conditions.tsv", sep="\t", index_col=0)
    pickgene = pd.read_csv(SHARED / "expected/two_conditions_normal_scores.tsv", sep="\t")
    changed = table.index.str.startswith("changed")
    for tails in ("normal", "corrected"):
        genes = normal_scores_table(table.to_numpy().T, tails)
        called = genes["called"].to_numpy(bool)
        yield Measurement(f"Changed genes called, {tails} tails", (called & changed).sum(), "genes")
        yield Measurement(f"Steady genes called, {tails} tails", (called & ~changed).sum(), "genes")
    correlation = genes["statistic"].corr(pickgene["statistic"])
    yield Measurement("1 - correlation with pickgene's scores", 1 - correlation, "", "<= 0.01")
    captured = changed[genes["statistic"].abs().nlargest(500).index].sum()
    yield Measurement("Changed genes in the top 500", captured, "genes", ">= 337")


def speed(study: studies.Study) -> Iterator[Measurement]:
    expression = study.expression.T
    size = f"{len(expression):,} features"
    groups = pd.Series(np.where(study.is_case, "case", "reference"), expression.columns)
    options = {"normal_scores": {"significance": "sidak"}}
    for arrays in (2, 24):
        given = expression.iloc[:, :arrays], None, groups[:arrays], "reference"
        seconds = cpu_seconds(
            partial(cssam.analyze, *given, tests=["normal_scores"], options=options, threads=1)
        )
        target = "< 1" if len(expression) == 54_675 else ""
        yield Measurement(f"analyze, {arrays} arrays of {size}", seconds, "s", target)

    labellings = np.random.default_rng(0).permuted(np.tile(study.is_case, (5, 1)), axis=1)
    for lists, shares in (
        ("whole sample", None),
        ("5 cell types too", Proportions(study.proportions)),
    ):
        asked = Study(
            expression,
            pd.Series(dtype="str"),
            proportions=shares,
            groups=groups,
            reference="reference",
            tests=["normal_scores"],
        )
        test = NormalScores(build_design(asked).comparisons[0])
        seconds = cpu_seconds(partial(test.statistics, labellings, np.float32)) / len(labellings)
        yield Measurement(f"One relabelling of {size}, {lists}", 1000 * seconds, "ms")
