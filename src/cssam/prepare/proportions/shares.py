"""Check shares of cells, and rescale them to fractions."""

import numpy as np
import pandas as pd

from cssam.core.errors import InputError, name_some

SUM_TOLERANCE = 0.1
"""Blood counts leave out rare cells and are rounded, so their sums are only near the whole."""


def as_fractions(shares: pd.DataFrame) -> pd.DataFrame:
    """Samples x cell types, as fractions or percentages, checked and rescaled to sum to 1."""
    if shares.shape[1] < 2:
        raise InputError(
            f"Proportions need at least two cell types, but there is only: {name_some(shares)}."
        )
    if shares.columns.has_duplicates:
        repeated = shares.columns[shares.columns.duplicated()]
        raise InputError(f"The proportions name {name_some(repeated)} more than once.")
    if not all(map(pd.api.types.is_numeric_dtype, shares.dtypes)):
        from cssam.io.tables.samples import as_numbers  # loads the table readers

        shares = shares.apply(as_numbers)
    shares = shares.astype(float)
    for is_bad, problem, remedy in (
        (shares.isna(), "missing", "Fill them in, or leave those samples out with `select`."),
        (shares < 0, "negative", "Correct them."),
    ):
        if is_bad.any(axis=None):
            raise InputError(
                f"Proportions of {name_some(shares.columns[is_bad.any()])} are {problem} for "
                f"{name_some(shares.index[is_bad.any(axis=1)])}. {remedy}"
            )
    sums = shares.sum(axis=1)
    off = sums[np.minimum(abs(sums - 1), abs(sums / 100 - 1)) > SUM_TOLERANCE + 1e-9]
    if len(off):
        raise InputError(
            f"Proportions should sum to about 1 or 100, but {name_some(shares.columns)} sum to "
            f"{name_some((f'{total:.4g} in {sample}' for sample, total in off.items()), 5)}. "
            "List every cell type once; to leave one out, list it and name it under `drop`."
        )
    return shares.div(sums, axis=0)
