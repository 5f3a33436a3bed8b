"""The joint test beside the paper's cell-type test, on planted changes."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from studies import SCENARIOS, Study, recall, spike_in

import cssam
from benchmarks.joint_studies import Planted, transplant, whole_bloods
from benchmarks.measure import Measurement
from cssam.core.result import Result

STATED_FDR = 0.1
PERMUTATIONS = 100
SEEDS = range(3)


def analyze(study: Study, tests: Iterable[str], permutations: int = PERMUTATIONS) -> Result:
    groups = pd.Series(np.where(study.is_case, "case", "reference"), study.expression.index)
    return cssam.analyze(
        study.expression.T,
        study.proportions,
        groups,
        "reference",
        tests=list(tests),
        permutations=permutations,
        threads=1,
    )


def score(planted: Planted) -> dict[str, float]:
    study, truth = planted
    genes = analyze(study, ["cell_type", "joint"]).genes

    def column(test: str, name: str) -> np.ndarray:
        table = genes[genes.test == test].pivot(index="cell_type", columns="feature", values=name)
        return table.reindex_like(truth).to_numpy()

    true, changed = truth.to_numpy(), truth.any().to_numpy()
    called, called_any = (
        column("joint", "fdr") <= STATED_FDR,
        column("joint", "fdr_any")[0] <= STATED_FDR,
    )
    return {
        "recall, cell_type": recall(np.nan_to_num(abs(column("cell_type", "statistic"))), true),
        "recall, joint": recall(np.nan_to_num(abs(column("joint", "statistic"))), true),
        "recall at FDR 0.1": (called & true).sum() / true.sum(),
        "false share at FDR 0.1": (called & ~true).sum() / max(called.sum(), 1),
        "recall at fdr_any 0.1": (called_any & changed).sum() / changed.sum(),
        "false share at fdr_any 0.1": (called_any & ~changed).sum() / max(called_any.sum(), 1),
    }


def mean_scores(studies: dict[str, Callable[[int], Planted]], seeds: range) -> pd.DataFrame:
    """Measures x studies."""
    return pd.DataFrame(
        {
            name: pd.DataFrame(score(plant(seed)) for seed in seeds).mean()
            for name, plant in studies.items()
        }
    )


def scenarios(base: Study) -> dict[str, Callable[[int], Planted]]:
    return {name: partial(spike_in, base, *change) for name, change in SCENARIOS.items()}


def measurements(scores: pd.DataFrame) -> Iterator[Measurement]:
    for study, column in scores.items():
        for measure, value in column.items():
            yield Measurement(f"{study}: {measure}", value, "")


def run() -> Iterator[Measurement]:
    scores = mean_scores(scenarios(transplant()), SEEDS)
    yield from measurements(scores)
    yield from measurements(scores.mean(axis=1).to_frame("GSE20300, mean"))
    scores = mean_scores(scenarios(whole_bloods()), SEEDS)
    yield from measurements(scores.mean(axis=1).to_frame("GSE60424, mean"))
