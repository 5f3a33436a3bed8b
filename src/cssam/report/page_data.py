"""The genes, samples and expression values that the page's scripts read.

The budgets here and that of the figures keep a page under 10 MB, whatever the size of the study.
"""

import base64
from typing import Any

import numpy as np
import pandas as pd

from cssam.report.figures.style import PALETTE
from cssam.report.run import Run
from cssam.report.terms import terms_of
from cssam.report.top_genes import LIST_KEYS, best_fdr

MOST_TABLE_BYTES = 4_200_000
MOST_ROWS = 75_000
MOST_PLOTTED_VALUES = 250_000


def gene_data(genes: pd.DataFrame, top: pd.DataFrame, expression: pd.DataFrame) -> dict[str, Any]:
    """`top` is `top_rows(genes)`. The page takes as many of them as its budget allows."""
    values = list(genes.columns.drop([*LIST_KEYS, "feature", "symbol", "proportions"]))
    filled = top[values].notna().groupby(top["list"]).any()
    shown = top[_row_bytes(top, filled).cumsum() <= MOST_TABLE_BYTES]
    # Features are numbered by priority, so those that get a plot are simply the first.
    numbers, features = pd.factorize(shown["feature"])
    plotted = expression.loc[features[: max(MOST_PLOTTED_VALUES // expression.shape[1], 1)]]
    left_out = np.delete(best_fdr(genes), genes.index.get_indexer(shown.index))
    return {
        "features": list(features),
        "symbols": list(shown.drop_duplicates("feature")["symbol"].fillna("")),
        "expression": _packed(plotted.to_numpy()),
        "lists": [
            _list_data(rows, [column for column in values if filled.at[number, column]])
            for number, rows in shown.assign(feature=numbers).groupby("list")
        ],
        "rows": len(shown),
        "rowsLeftOut": len(left_out),
        "bestLeftOut": float(np.fmin.reduce(left_out, initial=1)),
    }


def sample_data(run: Run) -> dict[str, Any]:
    """Each cell type's proportions, and which samples each contrast compares."""
    samples = run.dataset.expression.columns
    shares = run.proportions.fractions.reindex(samples) if run.proportions else pd.DataFrame()

    def side(contrast: str, group: str) -> dict[str, Any]:
        return {
            "label": run.side_labels[contrast, group],
            "colour": PALETTE[group == "case"],
            "samples": samples.get_indexer(pd.Index(run.sides[contrast, group]["sample"])).tolist(),
        }

    return {
        "samples": list(samples),
        "proportions": [[name, _packed(column.to_numpy())] for name, column in shares.items()],
        "contrasts": [
            [contrast, [side(contrast, "reference"), side(contrast, "case")]]
            for contrast in run.contrasts
        ],
    }


def _row_bytes(top: pd.DataFrame, filled: pd.DataFrame) -> pd.Series:
    """What each row adds to the page: its packed cells, and any text that it is first to use."""
    size = top["list"].map(filled.sum(axis=1) + 1) * 16 / 3
    for name in top.select_dtypes("str").columns.difference([*LIST_KEYS, "proportions"]):
        scope = ["list", name] if name in filled else ["feature"]
        size += (top[name].str.len().fillna(0) + 3) * ~top.duplicated(scope)
    return size


def _list_data(rows: pd.DataFrame, columns: list[str]) -> dict[str, Any]:
    contrast, test, cell_type = rows[LIST_KEYS].iloc[0]
    return {
        "contrast": contrast,
        "test": test,
        "title": terms_of(test).title,
        "cellType": cell_type,
        "columns": [_column_data(rows[column]) for column in ["feature", *columns]],
    }


def _column_data(column: pd.Series) -> dict[str, Any]:
    """Text travels as its distinct values, and each row's place among them."""
    if column.dtype.kind in "fiu":
        return {"name": column.name, "values": _packed(column.to_numpy(float))}
    places, levels = pd.factorize(column)
    return {"name": column.name, "values": _packed(places), "levels": levels.astype(str).tolist()}


def _packed(values: np.ndarray) -> str:
    """Smaller than JSON's digits, many times quicker to write, and NaN survives."""
    return base64.b64encode(values.astype("<f4").tobytes()).decode()
