"""Leave out samples that hold no measurement, and count the gaps that remain."""

import numpy as np
import pandas as pd

from cssam.core.errors import InputError
from cssam.core.notes import Note
from cssam.core.notes.expression import BLANK_SAMPLES, GAPS

LEAST_SHARE = 0.05
"""Of the values that a typical sample has above its lowest. A failed library has a few."""
FEWEST_TO_JUDGE = 5
ROWS_AT_ONCE = 4096


def tidy_missing(table: pd.DataFrame) -> tuple[pd.DataFrame, list[Note]]:
    """The table less its blank samples, with NaN for what is infinite."""
    table = table.rename_axis(index="feature", columns=None)
    values = table.to_numpy()
    if values.size and np.isinf([np.fmin.reduce(values, None), np.fmax.reduce(values, None)]).any():
        table = table.mask(np.isinf(values))
        values = table.to_numpy()
    lowest = np.fmin.reduce(values, axis=0, initial=np.inf)
    blocks = np.array_split(values, len(values) // ROWS_AT_ONCE + 1)
    filled = np.isfinite(lowest)
    if filled.any() and len(values) >= FEWEST_TO_JUDGE:
        varied = sum(np.count_nonzero(block > lowest, axis=0) for block in blocks)
        filled = varied > LEAST_SHARE * np.median(varied)
    if not filled.any():
        raise InputError(
            "The expression table holds no values for the chosen samples, or only one in each."
        )
    notes = []
    gaps = np.concatenate([np.isnan(block)[:, filled].sum(axis=1) for block in blocks])
    if not filled.all():
        notes.append(BLANK_SAMPLES(names=table.columns[~filled]))
        table = table.loc[:, filled]
    if gaps.any():
        notes.append(GAPS(values=gaps.sum(), features=np.count_nonzero(gaps)))
    return table, notes
