"""Give an experiment's tests their gene sets, and lay out what they found."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from cssam.core.catalogue import LEADING_TESTS, TESTS, Family
from cssam.core.notes import Note
from cssam.core.notes.sets import NO_SET_TESTED, NO_TEST_FOR_SETS, SETS_TESTED
from cssam.inference.permute.experiment import Experiment, Trial
from cssam.inference.permute.tally import Tally
from cssam.inference.sets.evidence import set_evidence
from cssam.inference.sets.members import FEWEST_GENES, GeneSets
from cssam.inference.sets.scores import SetScores

SETS = "gene sets"
"""The name of the summary."""
MOST_LEADING = 20
_TYPICAL_LABELLINGS = 30
_SHARED_BY_CHANCE = 0.75
"""A cell type that did not change can get this much of the probability of the one that did."""


def add_gene_sets(experiment: Experiment, sets: GeneSets, notes: list[Note]) -> GeneSets:
    """Have the experiment score the sets that its features allow, and return those."""
    sets = sets.among(pd.Index(experiment.features).astype("str"))
    trials = {trial.name: trial for trial in experiment.trials}
    for family in Family:
        names = (name for name in LEADING_TESTS if family in TESTS[name].families)
        if not (trial := next((trials[name] for name in names if name in trials), None)):
            continue
        if not len(sets.names):
            notes.append(NO_SET_TESTED(test=trial.name, fewest=FEWEST_GENES, genes=len(sets.genes)))
            continue
        labellings = experiment.pilot(trial.test, _TYPICAL_LABELLINGS)
        typical = (trial.test.statistics(each[None], np.float32) for each in labellings)
        trial.summaries[SETS] = SetScores(
            sets.members, sets.probes, trial.test.lists, typical, thinned=not experiment.exhaustive
        )
    return sets


def set_notes(sets: GeneSets, tests: Collection[str]) -> list[Note]:
    """What holds for the whole study. `tests` are all that it runs."""
    if set(LEADING_TESTS).isdisjoint(tests):
        return [*sets.notes, NO_TEST_FOR_SETS(tests=LEADING_TESTS)]
    return [*sets.notes, SETS_TESTED(fewest=FEWEST_GENES)]


def set_rows(
    contrast: str, trial: Trial, tally: Tally, sets: GeneSets, reported: np.ndarray
) -> list[pd.DataFrame]:
    """A table per list, best set first. `reported` are the statistics of the gene table."""
    if not isinstance(scorer := trial.summaries.get(SETS), SetScores):
        return []
    rows, observed = np.flatnonzero(scorer.signed), scorer.score(trial.observed[None])[0]
    places, floor = reported[rows], 0.0
    if not scorer.signed.all():
        # These statistics are sqrt(2 log(1 + odds)), and probabilities are what adds up.
        places, floor = np.copysign(np.expm1(-(places**2) / 2), places), _SHARED_BY_CHANCE
    credit = _credit(observed, scorer.by_set(scorer.by_gene(places[None])[0])[0], floor)
    found = zip(*set_evidence(observed, tally.sums[SETS], credit), strict=True)
    by_gene = scorer.by_gene(reported[None, rows])[0][0]
    return [
        pd.DataFrame(
            {
                "contrast": contrast,
                "test": trial.name,
                "cell_type": trial.test.lists[row].cell_type,
                "set": pd.array(sets.names, "str"),
                "size": np.diff(sets.members.indptr).astype(np.int64),
                "statistic": statistic,
                "p": p,
                "fdr": fdr,
                "leading_genes": _leading_genes(sets, genes, statistic),
            }
        ).iloc[np.lexsort((-abs(statistic), p))]
        for row, genes, (statistic, p, fdr) in zip(rows, by_gene, found, strict=True)
    ]


def _credit(scores: np.ndarray, placed: np.ndarray, floor: float) -> np.ndarray:
    """A change in one cell type leaves a trace in the others, for which they get little credit."""
    along = np.where(scores > 0, placed, -placed).clip(0)
    best = np.where(scores > 0, placed.max(axis=0), -placed.min(axis=0))
    share = np.divide(along, best, out=np.zeros(along.shape), where=best > 0)
    return ((share - floor) / (1 - floor)).clip(0)


def _leading_genes(sets: GeneSets, scores: np.ndarray, statistic: np.ndarray) -> list[str]:
    """Those that go the set's way by at least the set's mean, furthest first."""
    leading, edges = [""] * len(statistic), sets.members.indptr
    for row in np.flatnonzero(statistic):
        genes, sign = sets.members.indices[edges[row] : edges[row + 1]], np.sign(statistic[row])
        along = sign * scores[genes]
        order = np.argsort(-along, kind="stable")[:MOST_LEADING]
        least = max(along.sum() / len(along), 0)
        leading[row] = ", ".join(sets.genes[genes[order[along[order] >= least]]])
    return leading
