"""Pick the paper's gene lists out of an analysis's tables."""

import pandas as pd

from cssam.core.lists import WHOLE_SAMPLE


def rows_of(
    table: pd.DataFrame, test: str, cell_type: str = WHOLE_SAMPLE, direction: str = "both"
) -> pd.DataFrame:
    """One list's rows of the summary or the curves."""
    return table[
        (table["test"] == test)
        & (table["cell_type"] == cell_type)
        & (table["direction"] == direction)
    ]


def cell_types_of(summary: pd.DataFrame) -> list[str]:
    return list(summary.loc[summary["test"] == "cell_type", "cell_type"].unique())
