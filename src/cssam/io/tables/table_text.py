"""Tables in delimited text."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from cssam.core.errors import InputError
from cssam.io.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, check_shape
from cssam.io.tables.headings import describes_features
from cssam.io.tables.numbers import MISSING, decimal_mark
from cssam.io.tables.table_cells import Table
from cssam.io.tables.table_layout import (
    LAYOUT_ROWS,
    Layout,
    find_layout,
    is_remark,
    table_from_rows,
)

SEPARATORS = "\t;,|"
HEAD_LINES = 50_000
HEAD_CELLS = 5_000
LONGEST_LINE = 200 * MAX_COLUMNS


def read_text(name: str, data: bytes, numbers: bool) -> Table:
    """With `numbers`, columns of numbers are parsed as they are read, which is faster."""
    lines = _head_lines(name, data)
    separator = _find_separator(lines)
    reader = _rows(name, _lines(name, data), separator)
    head, ends = zip(*_head_rows(reader), strict=True) if lines else ((), ())
    layout = find_layout(name, head)
    most_rows = len(data) // len(layout.header)
    if most_rows > MAX_ROWS or len(data) > MAX_CELLS:
        line_count = data.count(b"\n") or data.count(b"\r")
        check_shape(name, line_count - ends[layout.body_start - 1], len(layout.header))
    if numbers:
        body = [row for row in head[layout.body_start :] if not is_remark(row)]
        table = _read_fast(name, data, separator, layout, body, ends[layout.body_start - 1])
        if table:
            return table
    return table_from_rows(name, [*head, *(row for row, _ in reader)], layout, numbers)


def _lines(name: str, data: bytes) -> Iterator[str]:
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")
    try:
        while line := text.readline(LONGEST_LINE):
            if len(line) == LONGEST_LINE:
                raise InputError(
                    f"{name} has a line past the limit of {LONGEST_LINE:,} characters."
                )
            yield line
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name} is not UTF-8 text, an Excel workbook or Parquet. Save it as one of those "
            "(in Excel: 'CSV UTF-8' or .xlsx)."
        ) from error


def _head_lines(name: str, data: bytes) -> list[str]:
    lines: list[str] = []
    for line in islice(_lines(name, data), HEAD_LINES):
        if line.strip() and not line.startswith(("!", "##", "# ")):
            lines.append(line)
            if len(lines) == LAYOUT_ROWS:
                break
    if lines and lines[0].lstrip().lower().startswith(("<!doctype", "<html", "<?xml")):
        raise InputError(f"{name} is a web page or XML, not a table. Download or save it again.")
    return lines


def _head_rows(reader: Iterator[tuple[list[str], int]]) -> Iterator[tuple[list[str], int]]:
    """Enough rows to show the layout and the decimal mark, however many remarks come first."""
    rows = cells = 0
    for row, end in islice(reader, HEAD_LINES):
        yield row, end
        if not is_remark(row):
            rows, cells = rows + 1, cells + len(row)
        if rows >= LAYOUT_ROWS and cells >= HEAD_CELLS:
            return


def _find_separator(lines: list[str]) -> str:
    """The separator that splits the most lines alike. Spaces count only if no other does."""

    def agreement(separator: str) -> int:
        try:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            return 0
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(widths.values()) if widths and 2 * widths.total() >= len(rows) else 0

    best = max(SEPARATORS, key=agreement)
    return best if agreement(best) or not agreement(" ") else " "


def _rows(name: str, lines: Iterator[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row, with the number of its last line."""
    # The quotes in a comment, such as featureCounts' command line, follow no rule.
    lines = (line.replace('"', "") if line.startswith(("# ", "##")) else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    end = 0
    try:
        for row in reader:
            end = reader.line_num
            yield row, end
    except csv.Error as error:
        raise InputError(
            f"{name}, line {end + 1:,}: a quote is not closed, or a cell is too long ({error}). "
            "Remove the stray quote."
        ) from error


def _read_fast(
    name: str, data: bytes, separator: str, layout: Layout, head: list[list[str]], skip: int
) -> Table | None:
    """Read a regular table with Arrow. Irregular ones are left to be read row by row."""
    width = len(layout.header)
    # The first two columns may be row numbers and ids, whose zeros must survive.
    values = [
        column
        for column in range(2, width)
        if layout.numeric[column] and not describes_features(layout.header[column])
    ]
    cells = (row[column].strip() for row in head for column in values if column < len(row))
    mark = decimal_mark(cells, name)
    reading = pyarrow.csv.ReadOptions(
        skip_rows=skip,
        column_names=[str(column) for column in range(width)],
        block_size=max(2**20, width * 2**13),
    )
    for typed in (set(values), set()):
        types = {str(c): pa.float64() if c in typed else pa.string() for c in range(width)}
        try:
            body = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                reading,
                pyarrow.csv.ParseOptions(delimiter=separator, invalid_row_handler=_skip_remark),
                pyarrow.csv.ConvertOptions(
                    column_types=types, null_values=MISSING, decimal_point=mark
                ),
            )
        except pa.ArrowInvalid:
            continue
        if not _spans_lines(body):
            return Table(name, layout.header, body.columns, layout.notes, mark if typed else None)
    return None


def _skip_remark(row: pyarrow.csv.InvalidRow) -> str:
    return "skip" if row.actual_columns == 1 and is_remark([row.text]) else "error"


def _spans_lines(body: pa.Table) -> bool:
    """Whether a quote ran past a line's end, as a stray one does, taking rows with it."""
    texts = (column for column in body.columns if pa.types.is_string(column.type))
    buffers = (chunk.buffers()[2].to_pybytes() for column in texts for chunk in column.chunks)
    return any(b"\n" in buffer or b"\r" in buffer for buffer in buffers)
