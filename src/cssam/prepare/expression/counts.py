"""Make sequencing libraries comparable: drop the barely seen genes, and allow for depth."""

import math

import numpy as np
import pandas as pd

from cssam.core.errors import InputError, name_some

LEAST_COUNT = 10.0
LEAST_ABUNDANCE = 1.0
LEAST_SHARED_GENES = 50


def counts_per_million(
    table: pd.DataFrame, least: float, seen_in: int | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """The genes that reach `least` in enough samples, per million of each effective library.

    The filter never sees the groups, so relabelling stays valid.
    """
    counts = table.to_numpy()
    if negative := list(table.columns[(counts < 0).any(axis=0)]):
        raise InputError(f"Counts cannot be negative, but {name_some(negative)} have such values.")
    totals = np.nansum(counts, axis=0)
    if empty := list(table.columns[totals == 0]):
        raise InputError(f"{name_some(empty)} have no reads. Leave them out with `select`.")
    needed = seen_in or min(len(totals), max(2, math.ceil(len(totals) / 10)))
    kept = (counts >= least * totals / np.median(totals)).sum(axis=1) >= needed
    if not kept.any():
        raise InputError(
            f"No gene reaches {least:g} in {needed} samples. If these are not counts, say what "
            "they are with `values`."
        )
    sizes, method = library_sizes(counts[kept], totals)
    notes = [
        f"Dropped {np.sum(~kept):,} of {len(kept):,} genes for low counts: those kept reach "
        f"{least:g}, at the median depth, in at least {needed} samples.",
        f"Scaled the libraries (totals {totals.min():,.0f} to {totals.max():,.0f}) by {method}, "
        "and took log2(counts per million + 1).",
    ]
    return table[kept] / (sizes / 1e6), notes


def library_sizes(counts: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, str]:
    """Depths that a few very abundant genes, such as globins, cannot sway."""
    shared = counts[(counts > 0).all(axis=1)]
    if len(shared) < LEAST_SHARED_GENES:
        return totals, "their totals"
    logs = np.log(shared)
    factors = np.median(logs - logs.mean(axis=1, keepdims=True), axis=0)
    return np.exp(factors - factors.mean() + np.log(totals).mean()), "the median of ratios"
