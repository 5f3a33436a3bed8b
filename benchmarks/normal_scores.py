"""Normal scores: agreement with R's pickgene, and speed."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import studies

import cssam
from benchmarks.measure import SHARED, Measurement, best_seconds
from benchmarks.permutations import prepare, seconds_each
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
    yield Measurement("1 - correlation with pickgene's scores", 1 - correlation, "")
    captured = changed[genes["statistic"].abs().nlargest(500).index].sum()
    yield Measurement("Changed genes in the top 500", captured, "genes")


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
        yield Measurement(f"analyze, {arrays} arrays of {size}", seconds, "s")

    for experiment in prepare(study, ["normal_scores"]):
        what = f"One relabelling of {size}, {experiment.layout.family}"
        yield Measurement(what, 1000 * seconds_each([experiment], 10), "ms")
