"""Tables that come from Python, in the form that the readers give to those from files."""

import numpy as np
import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.io.tables.table_cells import cell_text


def checked_expression(expression: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(expression, pd.DataFrame) or expression.empty:
        raise InputError("`expression` should be a DataFrame of features x samples, with values.")
    expression = expression.set_axis(expression.index.astype("str")).rename(columns=str)
    if expression.index.hasnans:
        raise InputError(
            "Some features of `expression` have no name. pandas reads a gene called NA as missing "
            "unless it is given keep_default_na=False."
        )
    for names, what in ((expression.index, "features"), (expression.columns, "samples")):
        if names.has_duplicates:
            repeated = name_some(names[names.duplicated()].unique())
            raise InputError(f"`expression` has repeated {what}: {repeated}. Name each once.")
    if len(text := expression.select_dtypes(exclude="number").columns):
        raise InputError(
            f"`expression` has columns that are not numbers: {name_some(text)}. "
            "Put the feature names in its index, and keep only the samples as columns."
        )
    expression = expression.astype(float)
    if (infinite := np.isinf(expression).any()).any():
        raise InputError(
            f"`expression` has infinite values in {name_some(expression.columns[infinite])}. "
            "If they are logs of 0, add 1 before the log."
        )
    return expression


def as_sheet(samples: pd.DataFrame) -> pd.DataFrame:
    """Text cells by sample id, "" where empty."""
    cells = samples.astype(object).where(samples.notna(), None).map(cell_text).astype("str")
    cells = cells.rename(index=str, columns=str)
    if cells.index.has_duplicates:
        repeated = name_some(cells.index[cells.index.duplicated()].unique())
        raise InputError(f"`samples` has several rows for {repeated}. Keep one for each sample.")
    return cells
