"""Leave out samples with no values, and count the gaps that remain."""

import numpy as np
import pandas as pd

from cssam.core.errors import InputError, name_some


def tidy_missing(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    table = table.rename_axis(index="feature", columns=None)
    present = np.isfinite(table.to_numpy())
    if not present.any():
        raise InputError("The expression table holds no values for the chosen samples.")
    if present.all():
        return table, []
    notes = []
    filled = present.any(axis=0)
    if empty := list(table.columns[~filled]):
        notes.append(f"Left out {len(empty):,} samples with no values: {name_some(empty)}.")
    if (gaps := ~present[:, filled]).any():
        notes.append(
            f"{gaps.sum():,} values in {gaps.any(axis=1).sum():,} features were missing or "
            "infinite, and were left empty."
        )
    return table.where(present).loc[:, filled], notes
