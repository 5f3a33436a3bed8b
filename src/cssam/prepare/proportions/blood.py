"""Estimate a human white cell count's shares from the built-in markers."""

import numpy as np
import pandas as pd

from cssam.core.dataset import Dataset, Proportions
from cssam.core.errors import InputError, name_some
from cssam.core.shipped import ROOT
from cssam.prepare.proportions.genes import find_genes
from cssam.prepare.proportions.signals import marker_signals

MARKERS = ROOT / "resources" / "blood_markers.tsv"
CELL_TYPES = {
    "Neutrophils": ["Neutrophils"],
    "Lymphocytes": ["T", "B", "NK"],
    "Monocytes": ["Monocytes"],
}
ESSENTIAL = ["Neutrophils", "T", "Monocytes"]
FEWEST_MARKERS = 3

# docs/methods/proportions.md gives the source of each of these.
RNA_PER_CELL = pd.Series({"Neutrophils": 0.072, "T": 0.4, "B": 0.34, "NK": 0.35, "Monocytes": 0.6})
HEALTHY = pd.Series({"Neutrophils": 0.63, "T": 0.2, "B": 0.046, "NK": 0.038, "Monocytes": 0.086})
PLATFORM_SHARE = 0.75
"""How much of a study's distance from healthy blood, in logs, is put down to its platform."""
LARGEST_BIAS = 8.0
"""No platform misjudges a cell type by more than this factor."""

WHOLE_GENOME = 5000
LEAST_RANK = 0.6


def from_blood_markers(dataset: Dataset) -> Proportions:
    markers = pd.read_csv(MARKERS, sep="\t", dtype={"entrez": str})
    spellings = ["symbol", "ensembl"] + ([] if _has_row_numbers(dataset) else ["entrez"])
    found = find_genes(dataset, *(markers[spelling] for spelling in spellings))
    present = markers.iloc[found.values.index]
    counts = present["cells"].value_counts().reindex(HEALTHY.index, fill_value=0)
    listed = ", ".join(f"{name} {count}" for name, count in counts.items())
    if counts[ESSENTIAL].min() < FEWEST_MARKERS:
        raise InputError(
            f"The data hold too few of the blood markers ({listed}; {FEWEST_MARKERS} each of "
            "neutrophils, T cells and monocytes are needed). They are human genes, found by "
            f"symbol, Entrez or Ensembl id. For ids like {name_some(dataset.expression.index[:3])}"
            ", add an `annotation` table. For other tissues, or blood without neutrophils, give "
            "your own markers, signature or reference."
        )
    used = found.used(present.index)
    _check_is_human_blood(found.values.groupby(present["cells"]).median(), used, dataset)

    notes = [
        f"Estimated the shares of white cells from {len(present)} of the {len(markers)} built-in "
        f"blood markers ({listed}), allowing for each type's RNA per cell."
    ]
    if absent := list(counts.index[counts == 0]):
        notes.append(f"Lymphocytes leave out {' and '.join(absent)} cells, which had no marker.")
    signals = marker_signals(found, present["cells"], notes)
    when_pure = 2 ** np.log2(present["cpm"]).groupby(present["cells"]).mean()
    cells = _without_platform_bias(_shares(signals / when_pure / RNA_PER_CELL), notes)
    merged = pd.DataFrame({name: cells[parts].sum(axis=1) for name, parts in CELL_TYPES.items()})
    return Proportions(_shares(merged), True, used, tuple(notes))


def _shares(amounts: pd.DataFrame) -> pd.DataFrame:
    return amounts.div(amounts.sum(axis=1), axis=0)


def _without_platform_bias(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Tubes, kits and chips favour some cells' RNA by more than studies of whole blood differ.

    All samples get the same factors, so none is moved toward another.
    """
    typical = cells.median()
    odds = [share["Neutrophils"] / (1 - share["Neutrophils"]) for share in (typical, HEALTHY)]
    if not 1 / LARGEST_BIAS < odds[0] / odds[1] < LARGEST_BIAS:
        notes.append(
            f"With a median of {typical['Neutrophils']:.0%} neutrophils this is no ordinary whole "
            "blood, so the shares were not calibrated against healthy counts."
        )
        return cells
    notes.append(
        "Calibrated the study's overall levels toward healthy adults' counts. Differences between "
        "samples come from the markers alone; a shift common to all samples is understated."
    )
    return cells * (HEALTHY / typical).clip(1 / LARGEST_BIAS, LARGEST_BIAS) ** PLATFORM_SHARE


def _has_row_numbers(dataset: Dataset) -> bool:
    """Some arrays number their spots, and would seem to have every small Entrez id."""
    ids = dataset.expression.index
    return bool(ids.isin([str(number) for number in range(1, 101)]).sum() > 90)


def _check_is_human_blood(levels: pd.DataFrame, used: tuple[str, ...], dataset: Dataset) -> None:
    remedy = "Give your own markers, signature or reference."
    symbols = dataset.symbols[list(used)]
    if symbols.str.match("[A-Z][a-z]").mean() > 0.5:
        raise InputError(
            f"Symbols like {name_some(symbols[:3])} are a mouse's or a rat's, and the blood "
            f"markers are human. {remedy}"
        )
    if len(dataset.expression) < WHOLE_GENOME:
        return
    # Solid tissues express many of the monocytes' markers.
    brightest = levels.drop(index="Monocytes").max()
    some = dataset.expression.iloc[:: len(dataset.expression) // WHOLE_GENOME]
    rank = ((some < brightest).sum() / some.count()).median()
    if rank < LEAST_RANK:
        raise InputError(
            "These data do not look like the expression levels of blood: the brightest white "
            f"cells' markers exceed only {rank:.0%} of the features. {remedy}"
        )
