"""The top genes as an Excel workbook, in which no text becomes a date, a link or a formula."""

import math
from datetime import datetime
from pathlib import Path

import pandas as pd
from xlsxwriter import Workbook

from cssam.core.simulated import SIMULATED
from cssam.io.atomic import atomic_path
from cssam.report.terms import FDR_LEVELS
from cssam.report.top_genes import ALWAYS_SHOWN, best_fdr

MOST_ROWS = 5_000


def write_spreadsheet(
    path: Path,
    top: pd.DataFrame,
    called: int,
    summary: pd.DataFrame,
    about: list[str],
    simulated: bool,
) -> None:
    """`top` is from `top_rows`, and `called` counts the whole table's rows at the loosest FDR."""
    level = FDR_LEVELS[-1]
    rows = top[top["leader"] | (best_fdr(top) <= level)].head(MOST_ROWS)
    rows = rows.assign(weakness=-rows["statistic"].abs()).sort_values(["list", "weakness"])
    held = int((best_fdr(rows) <= level).sum())
    scope = (
        f"'Top genes' holds each list's {ALWAYS_SHOWN} highest and lowest statistics, whether "
        f"called or not, and {held:,} of the {called:,} rows that are called at FDR {level}. "
        "genes.parquet holds every row."
    )
    sheets = {
        "Top genes": rows.drop(columns=["list", "leader", "weakness"]),
        "Summary": summary,
        "About": pd.DataFrame({"about": [scope, *about]}),
    }
    with atomic_path(path) as scratch, Workbook(scratch, {"in_memory": True}) as book:
        # A fixed date lets the same results give the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1)})
        for name, table in sheets.items():
            _write_sheet(book, name, table.assign(data=SIMULATED) if simulated else table)


def _write_sheet(book: Workbook, name: str, table: pd.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    heading = book.add_format({"bold": True, "bottom": 1})
    # Under the text format, a name stays text even after the cell is edited.
    text = book.add_format({"num_format": "@"})
    prose = book.add_format({"text_wrap": True, "valign": "top"})
    for place, (title, column) in enumerate(table.items()):
        sheet.write_string(0, place, title, heading)
        if column.dtype.kind in "fiu":
            sheet.set_column(place, place, len(str(title)) + 5)
            for row, number in enumerate(column.tolist(), 1):
                if math.isfinite(number):
                    sheet.write_number(row, place, number)
            continue
        cells = column.astype(str).fillna("").tolist()
        longest = max(map(len, [str(title), *cells]))
        sheet.set_column(place, place, min(longest + 4, 110), prose if name == "About" else text)
        for row, cell in enumerate(cells, 1):
            if cell:
                sheet.write_string(row, place, cell)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
