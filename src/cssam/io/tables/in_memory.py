"""Tables that come from Python, in the form that the readers give to those from files."""

import numpy as np
import pandas as pd
import pyarrow as pa

from cssam.core.errors import InputError, name_some
from cssam.io.tables.numbers import NOT_AVAILABLE
from cssam.io.tables.table_cells import Numbers, Table, cell_text


def as_table(frame: pd.DataFrame, name: str) -> Table:
    """The index and the columns. Floats are not copied."""
    if isinstance(frame.index, pd.MultiIndex):
        frame = frame.reset_index(level=list(range(1, frame.index.nlevels)))
    if frame.index.hasnans:
        raise InputError(
            f"Some features of {name} have no name. pandas reads a gene called NA as missing "
            "unless it is given keep_default_na=False."
        )
    is_numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], bool)
    numbers = frame if is_numeric.all() else frame.loc[:, is_numeric]
    matrix = numbers.to_numpy(float)
    columns: list[pa.Array | Numbers] = [
        Numbers(matrix[:, slot], {}, slot) if is_numeric[column] else _text(frame.iloc[:, column])
        for column, slot in enumerate((np.cumsum(is_numeric) - 1).tolist())
    ]
    header = [cell_text(frame.index.name), *map(cell_text, frame.columns)]
    return Table(name, header, [_text(frame.index), *columns], [], ".", matrix)


def as_sheet(samples: pd.DataFrame, name: str = "`samples`") -> pd.DataFrame:
    """Text cells by sample id, "" where empty."""
    if not isinstance(samples, pd.DataFrame):
        raise InputError(f"{name} should be a DataFrame whose index names the samples.")
    cells = samples.astype(object).where(samples.notna(), None).map(cell_text).astype("str")
    cells = cells.rename(index=cell_text, columns=cell_text)
    for names, what in ((cells.index, "rows for"), (cells.columns, "columns called")):
        if names.has_duplicates:
            repeated = name_some(names[names.duplicated()].unique())
            raise InputError(f"{name} has several {what} {repeated}. Keep one of each.")
    return cells.mask(cells.isin(NOT_AVAILABLE), "")


def _text(cells: pd.Series | pd.Index) -> pa.Array:
    if cells.dtype == "str":
        return pa.array(cells.fillna("").to_numpy(object), pa.string())
    return pa.array(("" if cell is pd.NA else cell_text(cell) for cell in cells), pa.string())
