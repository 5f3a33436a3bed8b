"""Tables in Excel and OpenDocument workbooks."""

import io
import re
import zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name, fold
from cssam.io.limits import ZIP, check_shape, check_size
from cssam.io.tables.table_cells import Table
from cssam.io.tables.table_layout import find_layout, table_from_rows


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
        layout.notes.insert(0, f"Read the worksheet '{sheet}' of {name}.")
    return table_from_rows(name, rows, layout, numbers=False)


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
