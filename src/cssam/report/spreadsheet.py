"""The called genes as an Excel workbook, in which no text becomes a date, a link or a formula."""

import math
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from cssam.core.catalogue import FDR_LEVELS
from cssam.core.simulated import SIMULATED
from cssam.io.atomic import atomic_path
from cssam.report.gene_lists import LEADERS
from cssam.report.run import Run

ROOM = 15_000
"""A looser FDR is included only if its rows fit in this many, since each takes time to write."""
MOST_ROWS = 250_000


def write_spreadsheet(path: Path, run: Run, about: list[str]) -> None:
    rows, scope = _chosen_rows(run)
    genes = pd.DataFrame({name: run.gene_column(name).array[rows] for name in run.lists.columns})
    sets = run.tables.sets
    sheets = {
        "Top genes": genes,
        **({} if sets.empty else {"Pathways": sets[sets["fdr"] <= FDR_LEVELS[-1]]}),
        "Summary": run.tables.summary,
        "About": pd.DataFrame({"about": [scope, *about]}),
    }
    with atomic_path(path) as scratch, Workbook(scratch, {"in_memory": True}) as book:
        # A fixed date lets the same results give the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1)})
        for name, table in sheets.items():
            _write_sheet(book, name, table.assign(data=SIMULATED) if run.study.simulated else table)


def _chosen_rows(run: Run) -> tuple[np.ndarray, str]:
    """Every list whole down to one FDR, so that none looks complete without being so."""
    lists = run.lists
    fitting = [level for level in FDR_LEVELS if (lists.best_fdr <= level).sum() <= ROOM]
    level = max(fitting, default=FDR_LEVELS[0])
    if (lists.best_fdr <= level).sum() > MOST_ROWS:
        level = np.nextafter(np.partition(lists.best_fdr, MOST_ROWS)[MOST_ROWS], 0)
    chosen = []
    for rows in lists.rows.values():
        rows = rows[np.argsort(-abs(lists.statistic[rows]), kind="stable")]
        rises = lists.statistic[rows] > 0
        leads = np.where(rises, rises.cumsum(), (~rises).cumsum()) <= LEADERS
        chosen.append(rows[leads | (lists.best_fdr[rows] <= level)])
    bound = f"of at most {level}" if level in FDR_LEVELS else f"under {level:.3g}"
    return np.concatenate(chosen), (
        f"'Top genes' holds every list whole, down to an FDR {bound}, and each list's {LEADERS} "
        "highest and lowest statistics, whether called or not. The report saves any one list at "
        "any FDR, and genes.parquet holds every row."
    )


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
