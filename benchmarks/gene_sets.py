"""Gene sets on real donors: false calls, grafted changes and speed, beside pre-ranked GSEA.

It needs `pip install gseapy`.
"""

import importlib
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import cssam
from benchmarks.measure import SHARED, Measurement, best_seconds
from cssam.inference.sets.members import FEWEST_GENES
from cssam.io.tables.gene_sets import read_gene_sets

COLLECTIONS = {
    "hallmarks": SHARED / "gene_sets/h.all.v2023.1.Hs.symbols.gmt",
    "Reactome": SHARED / "gene_sets/ReactomePathways.gmt",
}
LEVEL = 0.1
PERMUTATIONS = 1000
TISSUE_SEEDS = range(11, 21)
CELL_TYPE_SEEDS = range(11, 16)
GRAFT_SEEDS = range(1, 11)


def run() -> Iterator[Measurement]:
    sys.path.insert(0, str(SHARED / "tools"))
    donors = importlib.import_module("donors")
    for collection in COLLECTIONS:
        yield from nothing_grafted(donors, collection)
    yield from monocytes_grafted(donors)
    yield from speed(donors)


def analyze(study: Any, collection: str | None, **settings: Any) -> Any:
    groups = pd.Series(np.where(study.is_case, "case", "control"), study.counts.columns)
    usual = {"tests": ["whole_tissue", "joint"], "permutations": PERMUTATIONS, "threads": 1}
    sets = {"gene_sets": COLLECTIONS[collection]} if collection else {}
    return cssam.analyze(
        study.counts, study.proportions, groups, "control", **usual | sets | settings
    )


def preranked(genes: pd.DataFrame, collection: str) -> pd.Series:
    """GSEApy's FDRs for one of our gene lists, with our limits on a set's size."""
    import gseapy

    found = gseapy.prerank(
        genes.set_index("feature")["statistic"],
        dict(read_gene_sets(COLLECTIONS[collection])),
        min_size=FEWEST_GENES,
        max_size=len(genes) // 2,
        permutation_num=PERMUTATIONS,
        threads=1,
    )
    return found.res2d["FDR q-val"].astype(float)


def nothing_grafted(donors: Any, collection: str) -> Iterator[Measurement]:
    """Every call is false, so the FDR is the share of studies with any."""
    rows = []
    for cohort in map(donors.load, donors.SINGLES):
        for seed in TISSUE_SEEDS:
            result = analyze(donors.graft(cohort, [], seed), collection, tests=["whole_tissue"])
            rows.append(("tissue", (result.sets["fdr"] <= LEVEL).sum()))
            if collection == "hallmarks":  # Reactome takes GSEApy over a minute per study
                theirs = preranked(result.genes, collection)
                rows.append(("tissue, GSEApy", (theirs <= LEVEL).sum()))
        for seed in CELL_TYPE_SEEDS:
            study = donors.graft(cohort, [], seed, confounded=seed % 2)
            sets = analyze(study, collection, tests=["joint"]).sets
            rows.append(("cell types", (sets["fdr"] <= LEVEL).sum()))
    for name, calls in pd.DataFrame(rows).groupby(0)[1]:
        what = f"No graft, {collection}, {name}"
        yield Measurement(f"{what}: false share", (calls > 0).mean(), f"of {len(calls)}")
        yield Measurement(f"{what}: false sets per study", calls.mean(), "")


def monocytes_grafted(donors: Any) -> Iterator[Measurement]:
    cohort = donors.load("covid_bonn_early")
    for collection in COLLECTIONS:
        rows = []
        for seed in GRAFT_SEEDS:
            sets = analyze(donors.graft(cohort, ["Mono"], seed), collection, tests=["joint"]).sets
            called = sets[sets["fdr"] <= LEVEL]
            here = called["cell_type"] == "Mono"
            interferon = called["set"].str.contains("interferon", case=False)
            rows.append(
                {
                    "studies with interferon up in monocytes": (
                        here & interferon & (called["statistic"] > 0)
                    ).any(),
                    "studies with interferon in another type": (~here & interferon).any(),
                    "sets called in monocytes": here.sum(),
                    "sets called in other types": (~here).sum(),
                }
            )
        for what, total in pd.DataFrame(rows).sum().items():
            yield Measurement(f"Monocytes grafted, {collection}: {what}", total, f"in {len(rows)}")


def speed(donors: Any) -> Iterator[Measurement]:
    study = donors.graft(donors.load("covid_bonn_early"), ["Mono"], 1)
    genes = analyze(study, None, tests=["whole_tissue"]).genes

    def seconds(collection: str | None, **settings: Any) -> float:
        return best_seconds(lambda: analyze(study, collection, **settings), 1, time.process_time)

    default = {"tests": None, "permutations": 10_000}
    turns = [[seconds(each, **default) for each in (None, "Reactome")] for _ in range(3)]
    without, with_sets = np.min(turns, axis=0)
    added = with_sets / without - 1
    yield Measurement("Time that Reactome adds to a default run", 100 * added, "%")
    ours = seconds("Reactome", tests=["whole_tissue"])
    theirs = best_seconds(lambda: preranked(genes, "Reactome"), 1, time.process_time)
    yield Measurement("The tissue's genes and sets, from counts", ours, "s")
    yield Measurement("Speed over GSEApy's sets alone", theirs / ours, "x")
