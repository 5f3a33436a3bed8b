"""Tables in Excel and OpenDocument workbooks."""

import datetime
import io
import re
import zipfile
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name, fold
from cssam.core.notes.tables import DATE_FORMAT, WORKSHEET
from cssam.io.limits import ZIP, check_shape, check_size
from cssam.io.tables.table_cells import Table
from cssam.io.tables.table_layout import Layout, find_layout, table_from_rows

DATES = (datetime.date, datetime.time, datetime.timedelta)
DAY = datetime.timedelta(days=1)
FIRST_TYPED_DATE = datetime.datetime(1930, 1, 1)


def read_workbook(name: str, data: bytes, sheet: str | None, subject: str, numbers: bool) -> Table:
    """The named worksheet, or else the only one with a table or the one named for `subject`."""
    try:
        if data.startswith(ZIP):
            _check_before_loading(name, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is None:
            sheet = _only_sheet(name, book, subject)
        sheet = find_name(sheet, book.sheet_names, f"worksheets of {name}")
        # A matrix has no merged cells that matter, and OpenDocument's cannot be had.
        merged = not numbers and b"opendocument" not in data[:200]
        cells = book.get_sheet_by_name(sheet, load_merged_cells=merged)
        rows = cells.to_python(skip_empty_area=False)
        for (top, column), (bottom, _) in cells.merged_cell_ranges if merged else []:
            for row in rows[top + 1 : bottom + 1]:  # a group typed once for several samples
                row[column : column + 1] = rows[top][column : column + 1]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name} cannot be read as a workbook ({error}). Save it again as .xlsx, "
            "with no password."
        ) from error
    if cells.start and cells.start[1]:
        rows = [row[cells.start[1] :] for row in rows]
    layout = find_layout(name, rows)
    if len(book.sheet_names) > 1:
        layout.notes.insert(0, WORKSHEET(sheet=sheet, file=name))
    if numbers and (epoch := _epoch(data)) and (count := _undo_dates(rows, layout, epoch)):
        layout.notes.append(DATE_FORMAT(count=count, file=name))
    return table_from_rows(name, rows, layout, numbers=False)


def _epoch(data: bytes) -> datetime.datetime | None:
    """The day that an .xlsx file counts from. It stores a date as a number with a format."""
    if not data.startswith(ZIP):
        return None
    archive = zipfile.ZipFile(io.BytesIO(data))
    if "xl/workbook.xml" not in archive.namelist():
        return None
    from_1904 = re.search(rb'date1904="(1|true)"', archive.read("xl/workbook.xml"))
    return datetime.datetime(1904, 1, 1) if from_1904 else datetime.datetime(1899, 12, 30)


def _undo_dates(rows: list[list[Any]], layout: Layout, epoch: datetime.datetime) -> int:
    """Give back the numbers under a left-over date format, and count them.

    Excel also makes real dates of typed decimals, as of 1.5 or 5.30. Those are whole days from
    1930 on, and stay dates, to be refused, unless their column has no decimals at all.
    """
    body, undone = rows[layout.body_start :], 0
    for column, cells in enumerate(zip(*body, strict=True)):
        kinds = set(map(type, cells))
        if not column or kinds <= {float, int, str, bool}:
            continue
        dates = {at: _days(cell, epoch) for at, cell in enumerate(cells) if isinstance(cell, DATES)}
        numbers = [cell for cell in cells if isinstance(cell, int | float)]
        in_counts = numbers and all(number == int(number) for number in numbers)
        for at, days in dates.items():
            if in_counts or days != int(days) or epoch + days * DAY < FIRST_TYPED_DATE:
                body[at][column], undone = days, undone + 1
    return undone


def _days(cell: Any, epoch: datetime.datetime) -> float:
    if isinstance(cell, datetime.timedelta):
        return cell / DAY
    if isinstance(cell, datetime.time):
        return (datetime.datetime.combine(epoch, cell) - epoch) / DAY
    days = (datetime.datetime.fromisoformat(cell.isoformat()) - epoch) / DAY
    # Excel counts a 29 February 1900, which never was.
    return days - 1 if epoch.year < 1900 and days < 61 else days


def _check_before_loading(name: str, data: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell can exhaust the memory."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_size(name, sum(member.file_size for member in archive.infolist()), len(data))
    for member in archive.namelist():
        if member.startswith("xl/worksheets/"):
            start = archive.open(member).read(4096)
            if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', start):
                letters = reversed(corner[1])
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(letters))
                check_shape(name, int(corner[2]), columns)


def _only_sheet(name: str, book: CalamineWorkbook, subject: str) -> str:
    sheets = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(sheets) == 1:
        return sheets[0]
    named = [sheet for sheet in sheets if subject in fold(sheet)]
    tables = named or [
        sheet
        for sheet in sheets
        if book.get_sheet_by_name(sheet, load_merged_cells=False).width > 1
    ]
    if len(tables) == 1:
        return tables[0]
    if not tables:
        raise InputError(f"{name} has no worksheet with a table.")
    remedy = "Choose one with `sheet`" if subject == "expression" else "Save that one alone"
    raise InputError(
        f"{name} has several worksheets: {name_some(tables)}. Which is the {subject} table? "
        f"{remedy}, or put '{subject}' in its name only."
    )
