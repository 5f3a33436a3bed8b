"""How near estimated proportions come to known ones, and how long they take."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import SHARED, Measurement, best_seconds
from cssam.core.dataset import Dataset
from cssam.io.sources import fetch_sources
from cssam.prepare.load import load_dataset, load_reference
from cssam.prepare.proportions.find import find_proportions

BLOOD = {"markers": "blood"}
ABIS = {
    "signature": SHARED / "data/ABIS_signature.txt",
    "merge": {
        "Neutrophils": ["Neutrophils LD"],
        "Lymphocytes": ["T Naive", "T Memory", "B Naive", "B Memory", "Plasmablasts", "NK"],
    },
}
WHOLE_BLOODS = {
    "geo": "GSE60424",
    "table": "GSE60424_GEOSubmit_FC1to11_normalized_counts.txt.gz",
    "select": {"celltype": "Whole Blood"},
    "proportions": {
        "reference": {"column": "celltype"},
        "merge": {"Lymphocytes": ["B-cells", "CD4", "CD8", "NK"]},
    },
}
LEAST_CORRELATION = {"Neutrophils": 0.8, "Lymphocytes": 0.8, "Monocytes": 0.7}


def load(settings: dict[str, Any]) -> tuple[Dataset, Dataset | None]:
    with tempfile.TemporaryDirectory() as downloads:
        sources = fetch_sources(settings, str(SHARED / "geo"), Path(downloads))
        return load_dataset(settings, sources), load_reference(settings, sources)


def rat_mixtures() -> tuple[pd.DataFrame, pd.DataFrame]:
    """GSE19830's mixtures as estimated from its pure tissues, and as they were pipetted."""
    rat, _ = load({"geo": "GSE19830", "normalize": "none"})
    known = find_proportions({"parse": "tissue"}, rat).fractions
    is_pure = known.max(axis=1) == 1
    samples = rat.samples.assign(main=known.idxmax(axis=1))
    pure, mixed = (
        replace(rat, expression=rat.expression.loc[:, chosen], samples=samples[chosen])
        for chosen in (is_pure, ~is_pure)
    )
    estimate = find_proportions({"reference": {"column": "main"}}, mixed, pure)
    return estimate.fractions, known[~is_pure]


def run() -> Iterator[Measurement]:
    kidney, _ = load({"geo": "GSE20300"})
    counts = find_proportions({"table": SHARED / "data/GSE20300_cell_counts.tsv"}, kidney).fractions
    for name, settings in (("blood markers", BLOOD), ("ABIS", ABIS)):
        estimate = find_proportions(settings, kidney).fractions[list(LEAST_CORRELATION)]
        yield from _agreement(f"GSE20300, {name}", estimate, counts, settings is BLOOD)
    yield from _agreement("GSE19830, pure tissues", *rat_mixtures(), has_targets=False)

    bloods, cells = load(WHOLE_BLOODS)
    by_markers = find_proportions(BLOOD, bloods).fractions
    for name, shares in find_proportions(
        WHOLE_BLOODS["proportions"], bloods, cells
    ).fractions.items():
        yield Measurement(f"GSE60424, sorted cells: {name}, mean", shares.mean(), "")
        r = shares.corr(by_markers[name])
        yield Measurement(f"GSE60424, sorted cells: {name}, r with blood markers", r, "")

    for features, samples in ((54_675, 24), (54_675, 240), (500_000, 24)):
        large = _enlarged(kidney, features, samples)
        for name, settings in (("blood markers", BLOOD), ("ABIS", ABIS)):
            seconds = best_seconds(partial(find_proportions, settings, large), 2, time.process_time)
            yield Measurement(f"Estimate from {name}, {features:,} x {samples}", seconds, "CPU s")


def _agreement(
    what: str, estimate: pd.DataFrame, known: pd.DataFrame, has_targets: bool
) -> Iterator[Measurement]:
    for name, shares in estimate.items():
        least, most = (f">= {LEAST_CORRELATION[name]}", "<= 0.1") if has_targets else ("", "")
        yield Measurement(f"{what}: {name}, r", shares.corr(known[name]), "", least)
        error = (shares - known[name]).abs().mean()
        yield Measurement(f"{what}: {name}, mean absolute error", error, "", most)


def _enlarged(dataset: Dataset, features: int, samples: int) -> Dataset:
    """The same genes and samples over again, as further probe sets and patients."""
    rows = np.arange(features) % dataset.expression.shape[0]
    columns = np.arange(samples) % dataset.expression.shape[1]
    expression = pd.DataFrame(dataset.expression.to_numpy()[np.ix_(rows, columns)])
    expression = expression.rename(index="{}_at".format, columns=str)
    symbols = dataset.symbols.iloc[rows].set_axis(expression.index)
    return Dataset(expression, pd.DataFrame(index=expression.columns), symbols)
