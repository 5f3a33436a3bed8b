"""RMA of a set of arrays: background correction, quantile normalisation and median polish.

Background correction keeps the order of an array's probes, and quantile normalisation keeps
nothing else. So of each array we hold only the ranks, which take 4 bytes a probe and are exact.
"""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from cssam.core.errors import InputError
from cssam.core.notes import Note
from cssam.core.notes.geo import RMA, UNITS_LEFT_OUT
from cssam.io.cel.cel import Cel
from cssam.io.cel.cel_files import cel_files
from cssam.io.cel.layout_files import check_layout, plain_name, read_layout
from cssam.io.cel.parsing import blaming
from cssam.numerics.quantile import at_ranks, rank_levels
from cssam.prepare.rma.background import correct_background
from cssam.prepare.rma.polish import median_polish

VALUES_AT_ONCE = 2**16
"""Few enough to stay in the processor's cache while they are polished."""


def sample_names(cel: list[Path]) -> list[str]:
    """The samples among CEL files and archives, without reading the arrays."""
    return sorted(file.sample for file in cel_files(cel))


def rma_from_files(
    cel: list[Path], layout: Path, samples: Collection[str] | None = None
) -> tuple[pd.DataFrame, tuple[Note, ...]]:
    """Log2 expression, probe sets x samples, and notes on what was done."""
    probes = read_layout(layout)
    ranks: dict[str, np.ndarray] = {}
    total = np.zeros(len(probes.cells))
    for file in cel_files(cel, None if samples is None else dict.fromkeys(samples)):
        array = file.load()
        if not ranks:
            chip, first_file = _chip(array), file.label
            layout_notes = check_layout(probes, layout, array, file.label)
        elif plain_name(_chip(array)) != plain_name(chip):
            raise InputError(
                f"The chip types are mixed: {file.label} is {_chip(array)}, but {first_file} is "
                f"{chip}. RMA needs one type, so make a dataset of each."
            )
        levels, counts, mean_ranks, level_of = rank_levels(array.intensities[probes.cells])
        with blaming(file.label):
            total += np.repeat(correct_background(levels.astype(float), counts), counts)
        ranks[file.sample] = (2 * mean_ranks).astype(np.uint32)[level_of]  # ties fall on halves

    names = sorted(ranks) if samples is None else list(samples)
    normalised = at_ranks(total / len(ranks), np.arange(2 * len(total) - 1) / 2)
    values = _summarise(probes.sizes, [ranks[name] for name in names], np.log2(normalised))
    expression = pd.DataFrame(values, index=probes.probe_sets, columns=names, copy=False)
    counted = {"probes": len(probes.cells), "arrays": len(names), "sets": len(values)}
    notes = (RMA(**counted, chip=array.chip, layout=layout.name), *layout_notes)
    if probes.left_out:
        notes += (UNITS_LEFT_OUT(units=probes.left_out),)
    return expression.sort_index(), notes


def _chip(array: Cel) -> str:
    return f"{array.chip} ({array.columns} x {array.rows} cells)"


def _summarise(sizes: np.ndarray, ranks: list[np.ndarray], value_at: np.ndarray) -> np.ndarray:
    """Polish probe sets of equal size together. `sizes` ascends."""
    summary = np.empty((len(sizes), len(ranks)))
    first_set = first_probe = 0
    while first_set < len(sizes):
        size = sizes[first_set]
        alike = np.searchsorted(sizes, size, side="right") - first_set
        sets = min(alike, max(1, VALUES_AT_ONCE // (size * len(ranks))))
        probes = slice(first_probe, first_probe + sets * size)
        values = value_at.take([array[probes] for array in ranks]).T.reshape(sets, size, -1)
        summary[first_set : first_set + sets] = median_polish(values)
        first_set, first_probe = first_set + sets, probes.stop
    return summary
