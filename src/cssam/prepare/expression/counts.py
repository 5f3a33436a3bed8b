"""Make sequencing libraries comparable: drop the barely seen genes, and allow for depth."""

import math

import numpy as np
import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.core.notes import Note
from cssam.core.notes.expression import FILTERED, LIBRARIES_SCALED
from cssam.numerics.stable import column_levels, stable_rows
from cssam.prepare.expression.arrays import FEWEST_FOR_LEVELS, comparable_rows

LEAST_COUNT = 10.0
LEAST_ABUNDANCE = 1.0


def counts_per_million(
    table: pd.DataFrame, least: float, seen_in: int | None = None
) -> tuple[pd.DataFrame, list[Note]]:
    """The genes that reach `least` in enough samples, per million of each effective library.

    Neither the filter nor the sizes see the groups, so relabelling stays valid.
    """
    counts = table.to_numpy()
    if negative := list(table.columns[(counts < 0).any(axis=0)]):
        raise InputError(f"Counts cannot be negative, but {name_some(negative)} have such values.")
    totals = np.nansum(counts, axis=0)
    if empty := list(table.columns[totals == 0]):
        raise InputError(f"{name_some(empty)} have no reads. Leave them out with `select`.")
    needed = seen_in or min(len(totals), max(2, math.ceil(len(totals) / 10)))

    def seen(sizes: np.ndarray) -> np.ndarray:
        return (counts >= least * sizes / np.median(sizes)).sum(axis=1) >= needed

    if not seen(totals).any():  # in libraries as shallow as that, any read has to do
        least = min(least, 1)
    sizes, basis = library_sizes(counts[seen(totals)], totals)
    if not (kept := seen(sizes)).any():
        raise InputError(
            f"The values were taken as sequenced, but no gene reaches {least:g} in {needed} "
            "samples. Keep such genes with `normalize: none`, or correct the scale with `values`."
        )
    scaled = counts[kept]
    scaled /= sizes / 1e6
    return pd.DataFrame(scaled, table.index[kept], table.columns, copy=False), [
        FILTERED(dropped=np.sum(~kept), total=len(kept), least=least, samples=needed),
        LIBRARIES_SCALED(least=totals.min(), most=totals.max(), basis=basis),
    ]


def library_sizes(counts: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, str]:
    """Depths that neither abundant genes, such as globins, nor changed ones can sway."""
    # The log of a few reads is biased, and more so in the shallower libraries.
    logs = np.log2(counts, out=np.full_like(counts, np.nan), where=counts > 0)
    logs = comparable_rows(logs, brighter_half=True)
    if len(logs) < FEWEST_FOR_LEVELS:
        return totals, "their totals"
    stable = logs[stable_rows(logs)]
    sizes = 2 ** (column_levels(stable) + np.log2(totals).mean())
    return sizes, f"the {len(stable):,} genes that varied least"
