"""Parse the values of a GEO series matrix."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from cssam.core.errors import InputError
from cssam.io.geo.series import read_series_table
from cssam.io.limits import MAX_STREAMED_CELLS, check_shape
from cssam.io.tables.numbers import MISSING
from cssam.io.tables.table_stream import SINGLE_PRECISION_FROM


def read_series_values(path: Path) -> pd.DataFrame:
    """Features x samples, as deposited. Ids stay text, and missing values are NaN."""
    names, texts = read_series_table(path)
    ids: list[str] = []
    values: np.ndarray = np.empty((0, len(names) - 1))
    for text in texts:
        table, start = _parse_table(pa.py_buffer(text), names, path), len(ids)
        ids += table.column(0).to_pylist()
        check_shape(path.name, len(ids), len(names) - 1, MAX_STREAMED_CELLS)
        if len(ids) * len(names) > SINGLE_PRECISION_FROM:
            values = values.astype(np.float32, copy=False)
        values.resize((len(ids), len(names) - 1), refcheck=False)  # in place, so no second copy
        values[start:] = np.array([column.to_numpy() for column in table.columns[1:]]).T
    return pd.DataFrame(values, pd.Index(ids, "str", name="feature"), names[1:], copy=False)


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
