"""A matrix with a row per feature: expression, counts or a signature."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cssam.core.errors import InputError, name_some
from cssam.io.tables import headings
from cssam.io.tables.gene_dates import restore_symbols
from cssam.io.tables.numbers import MISSING, decimal_mark, is_number, parse_numbers
from cssam.io.tables.table import read_table
from cssam.io.tables.table_cells import Table

# HTSeq's and STAR's counts of the reads that they gave to no gene.
UNASSIGNED = [
    prefix + name
    for prefix in ("__", "", "N_")
    for name in (
        *("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"),
        *("unmapped", "multimapping", "noFeature"),
    )
]


@dataclass(frozen=True)
class Expression:
    values: pd.DataFrame
    """Features x samples, NaN where missing. The ids are text, and differ from each other."""
    symbols: pd.Series | None
    """From the table's own column of symbols, if it has one; "" where unknown."""
    notes: tuple[str, ...]


def read_expression(
    path: Path | str, sheet: str | None = None, subject: str = "expression"
) -> Expression:
    table = read_table(path, subject, sheet, numbers=True)
    id_column, samples = _find_columns(table)
    notes = list(table.notes)
    others = [c for c in range(len(table.header)) if c != id_column and c not in samples]
    if others:
        names = name_some(table.header[column] or "(no name)" for column in others)
        notes.append(
            f"Set aside {len(others)} column(s) of {table.name} that are no samples: {names}."
        )

    ids, restored = restore_symbols(_series(table, id_column), table.name)
    values, is_text = _parse_values(table, samples, ids)
    ids_repeat = len(pa.array(ids).unique()) < len(ids)
    is_copy = _exact_repeats(ids, values) if ids_repeat else np.zeros(len(ids), bool)
    keep = _rows_to_keep(table.name, ids, values, is_text, is_copy, notes)
    symbols = None
    if (symbol_column := find_symbol_column(table, others)) is not None:
        symbols, restored_too = restore_symbols(symbols_in(table, symbol_column), table.name)
        restored += restored_too
    if not keep.all():
        ids, values = ids[keep], values[:, keep]
    index = pd.Index(_told_apart(table.name, ids, notes) if ids_repeat else ids, name="feature")
    if symbols is not None:
        symbols = symbols[keep].set_axis(index)
    columns = [table.header[column] for column in samples]
    frame = pd.DataFrame(values.T, index, columns, copy=False)
    return Expression(frame, symbols, (*notes, *restored))


def find_symbol_column(table: Table, columns: list[int]) -> int | None:
    """Prefer 'symbol' to 'gene name', which may be a description."""
    named = [column for column in columns if headings.names_symbols(table.header[column])]
    return min(named, key=lambda c: "symbol" not in table.header[c].lower(), default=None)


def symbols_in(table: Table, column: int) -> pd.Series:
    """A column of symbols. R writes NA, and Affymetrix ---, for a feature that has none."""
    symbols = _series(table, column)
    return symbols.mask(symbols.isin([*MISSING, "---"]), "")


def without_copy_number(ids: pd.Series) -> pd.Series:
    """The ids as the file had them, before repeats were numbered."""
    return ids.str.replace(r" \(\d+\)$", "", regex=True)


def _series(table: Table, column: int) -> pd.Series:
    return pd.Series(table.ids(column), dtype="str")


def _spread_of_cells(table: Table, column: int) -> list[str]:
    """Some of a column's filled cells, from top to bottom."""
    cells = table.columns[column]
    picks = np.linspace(0, len(cells) - 1, min(len(cells), 200)).astype(int)
    texts = (str(cell).strip() for cell in cells.take(picks).to_pylist())
    return [text for text in texts if text not in MISSING]


def _holds_numbers(table: Table, column: int) -> bool:
    cells = table.columns[column]
    if not pa.types.is_string(cells.type):
        return cells.null_count < len(cells)
    texts = _spread_of_cells(table, column) or [
        text for text in table.text(column).unique().to_pylist() if text not in MISSING
    ]
    return bool(texts) and 2 * sum(map(is_number, texts)) >= len(texts)


def _find_columns(table: Table) -> tuple[int, list[int]]:
    """The column of ids, and those of the samples."""
    name, header = table.name, table.header
    numeric = [_holds_numbers(table, column) for column in range(len(header))]
    named = [c for c, heading in enumerate(header) if headings.names_ids(heading)]
    id_column = 0
    if header and header[0] and 0 not in named:
        if numeric[0] or headings.describes_features(header[0]):
            texts = [column for column, is_numeric in enumerate(numeric) if not is_numeric]
            id_column = next(iter(named + texts[-1:]), 0)
        if id_column == 0 and numeric[0]:
            cells = _spread_of_cells(table, 0)
            if not all(map(str.isdigit, cells)) or len(set(cells)) < 0.9 * len(cells):
                raise InputError(
                    f"{name} has no column of ids: its first column, '{header[0]}', holds values "
                    f"such as {cells[0]}. Put the genes or probes first, in a column called 'id'."
                )
    samples = [
        column
        for column, heading in enumerate(header)
        if column != id_column and numeric[column] and not headings.describes_features(heading)
    ]
    if not samples:
        raise InputError(
            f"{name} has no columns of numbers beside its ids. Its columns are: "
            f"{name_some(header)}. It needs a row per feature and a column per sample."
        )
    if unnamed := [column + 1 for column in samples if not header[column]]:
        raise InputError(f"{name}: column {name_some(unnamed)} has values but no name. Name it.")
    if repeated := [n for n, count in Counter(header[c] for c in samples).items() if count > 1]:
        raise InputError(
            f"{name} has several columns called {name_some(repeated)}. Give each its own name."
        )
    return id_column, samples


def _parse_values(
    table: Table, samples: list[int], ids: pd.Series
) -> tuple[np.ndarray, np.ndarray]:
    """Samples x features, and which rows are labels or units rather than values."""
    values = np.empty((len(samples), len(ids)))
    texts = [column for column in samples if pa.types.is_string(table.columns[column].type)]
    cells = [cell for column in texts[:50] for cell in _spread_of_cells(table, column)]
    mark = table.mark or decimal_mark(cells, table.name)
    unread: dict[int, np.ndarray] = {}
    for row, column in zip(values, samples, strict=True):
        if column in texts:
            row[:], unread[column] = parse_numbers(table.text(column), mark)
        else:
            pieces = pa.chunked_array(table.columns[column]).chunks
            np.concatenate([piece.to_numpy(zero_copy_only=False) for piece in pieces], out=row)

    is_text = np.zeros(len(ids), bool)
    for column, bad in unread.items():
        for feature in np.flatnonzero(bad & ~is_text):
            # Only a row of words under the header is taken for labels; '<5' is a measurement.
            cell = table.text(column)[feature].as_py()
            if feature > 10 or re.match(r"[<>]", cell) or np.isfinite(values[:, feature]).any():
                raise InputError(
                    f"{table.name}: '{cell}' (row '{ids[feature]}', column "
                    f"'{table.header[column]}') is not a number. Correct it, or write NA."
                )
            is_text[feature] = True
    if np.isinf(values).any():
        sample, feature = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"{table.name} has {np.isinf(values).sum():,} infinite value(s), the first in row "
            f"'{ids[feature]}', column '{table.header[samples[sample]]}'. If they are logs of 0, "
            "give the values before the log; otherwise write NA."
        )
    return values, is_text


def _rows_to_keep(
    name: str,
    ids: pd.Series,
    values: np.ndarray,
    is_text: np.ndarray,
    is_copy: np.ndarray,
    notes: list[str],
) -> np.ndarray:
    is_empty = np.isnan(values[0])
    is_empty[is_empty] = np.isnan(values[:, is_empty]).all(axis=0)
    is_unnamed = (ids == "").to_numpy()
    is_total = np.zeros(len(ids), bool)
    last = np.flatnonzero(~is_empty)[-3:]
    is_total[last] = [headings.names_a_summary(ids[row]) for row in last]
    keep = ~(is_empty & is_unnamed & ~is_text)
    for unwanted, what in (
        (is_text, "of labels below the header"),
        (is_empty, "with no values"),
        (is_unnamed, "with no id"),
        (is_total, "of totals"),
        (ids.isin(UNASSIGNED).to_numpy(), "of unassigned reads"),
        (is_copy, "that repeated another in id and values"),
    ):
        dropped = keep & unwanted
        if dropped.any():
            names = name_some(ids[dropped & ~is_unnamed], 5)
            listed = f": {names}" if names else ""
            notes.append(f"Left out {dropped.sum():,} row(s) {what} in {name}{listed}.")
        keep &= ~unwanted
    if not keep.any():
        raise InputError(f"{name} has no row with both an id and values.")
    return keep


def _exact_repeats(ids: pd.Series, values: np.ndarray) -> np.ndarray:
    repeats = np.zeros(len(ids), bool)
    shared = ids.duplicated(keep=False).to_numpy()
    rows = pd.DataFrame(values[:, shared].T).assign(id=ids[shared].to_numpy())
    repeats[shared] = rows.duplicated()
    return repeats


def _told_apart(name: str, ids: pd.Series, notes: list[str]) -> pd.Series:
    """Rows that share an id are separate measurements, so number them rather than merge them."""
    if ids.is_unique:
        return ids
    notes.append(
        f"Kept {ids.duplicated().sum():,} row(s) of {name} whose id came earlier too, numbered "
        f"as in '{ids[ids.duplicated()].iloc[0]} (2)'."
    )
    while not ids.is_unique:
        copy = ids.groupby(ids).cumcount() + 1
        ids = ids.mask(copy > 1, ids + " (" + copy.astype(str) + ")")
    return ids
