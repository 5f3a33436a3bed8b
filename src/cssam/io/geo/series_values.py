"""Parse the values of a GEO series matrix."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from cssam.core.errors import InputError
from cssam.io.geo.series import read_series_table
from cssam.io.tables.numbers import MISSING


def read_series_values(path: Path) -> pd.DataFrame:
    """Features x samples, as deposited. Ids stay text, and missing values are NaN."""
    names, rows = read_series_table(path)
    if not bytes(rows[:64]).strip():
        return pd.DataFrame(columns=names[1:], dtype=float)
    table = _parse_table(pa.py_buffer(rows), names, path)
    values = np.empty((len(names) - 1, table.num_rows))
    for row, column in zip(values, table.columns[1:], strict=True):
        row[:] = column.to_numpy()
    features = pd.Index(table.column(0).to_pandas(), name="feature")
    return pd.DataFrame(values.T, index=features, columns=names[1:], copy=False)


def _parse_table(body: pa.Buffer, names: list[str], path: Path) -> pa.Table:
    types = {names[0]: pa.string(), **dict.fromkeys(names[1:], pa.float64())}
    try:
        return pyarrow.csv.read_csv(
            body,
            # Many columns need large blocks, or each block holds only a few rows.
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(1 << 20, len(names) << 14)),
            pyarrow.csv.ParseOptions(delimiter="\t"),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[*MISSING, "Null"]),
        )
    except pa.ArrowInvalid as error:
        raise InputError(
            f"{path.name} has a row that is not an id and a number for each sample "
            f"({str(error)[:160]})."
        ) from None
