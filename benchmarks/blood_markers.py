"""Choose resources/blood_markers.tsv again, from sorted cells alone.

    python -m benchmarks.blood_markers org.Hs.eg.sqlite > resources/blood_markers.tsv

The database is that of Bioconductor's org.Hs.eg.db. docs/methods/proportions.md states the rule.
"""

import sqlite3
import sys
from contextlib import closing

import numpy as np
import pandas as pd

from benchmarks.measure import SHARED
from cssam.io.geo.series import read_series_header
from cssam.io.geo.series_samples import sample_sheet
from cssam.io.tables.expression import read_expression

SERIES = SHARED / "geo/series/GSE60nnn/GSE60424"
# GSE60424's sorted cells, and IRIS's resting cells of the same kind.
IRIS = {
    "Neutrophils": "Neutrophil-Resting",
    "CD4": "CD4Tcell-N0",
    "CD8": "CD8Tcell-N0",
    "B-cells": "Bcell-naïve",
    "NK": "NKcell-control",
    "Monocytes": "Monocyte-Day0",
}
CELLS = {
    "Neutrophils": ["Neutrophils"],
    "T": ["CD4", "CD8"],
    "B": ["B-cells"],
    "NK": ["NK"],
    "Monocytes": ["Monocytes"],
}
LEAST_FOLD_SEQUENCED = 8
LEAST_FOLD_ARRAY = 4
LEAST_CPM = 30
MOST_DONOR_SD = 0.75
MOST_MARKERS = 20


def gene_ids(database: str) -> pd.DataFrame:
    query = (
        "select symbol, gene_id as entrez, ensembl_id as ensembl "
        "from genes join gene_info using (_id) join ensembl using (_id)"
    )
    with closing(sqlite3.connect(database)) as connection:
        return pd.read_sql(query, connection)


def choose_markers(ids: pd.DataFrame) -> pd.DataFrame:
    counts = read_expression(next((SERIES / "suppl").iterdir())).values
    samples = sample_sheet(read_series_header(next((SERIES / "matrix").iterdir())))
    cell_types = samples.set_index("title")["celltype"]
    arrays = read_expression(SHARED / "data/sorted_blood_cells.tsv.gz").values
    ids = ids[ids["ensembl"].isin(counts.index)]
    is_one_to_one = ~ids["symbol"].duplicated(keep=False) & ~ids["ensembl"].duplicated(keep=False)
    ids = ids[is_one_to_one & ids["symbol"].isin(arrays.index)].set_index("symbol")

    logs = np.log2(counts / counts.sum() * 1e6 + 1).loc[ids["ensembl"]].set_axis(ids.index)
    by_type = logs.T.groupby(cell_types)
    sequenced, spread = by_type.median().T, by_type.std().T
    arrays = arrays.loc[ids.index, list(IRIS.values())].set_axis(list(IRIS), axis=1)
    chosen = []
    for cells, own in CELLS.items():
        others = [name for name in IRIS if name not in own]
        margins = [
            table[own].min(axis=1) - table[others].max(axis=1) for table in (sequenced, arrays)
        ]
        cpm = 2 ** sequenced[own].mean(axis=1)
        passes = (
            (margins[0] >= np.log2(LEAST_FOLD_SEQUENCED))
            & (margins[1] >= np.log2(LEAST_FOLD_ARRAY))
            & (cpm >= LEAST_CPM)
            & (spread[own].max(axis=1) <= MOST_DONOR_SD)
        )
        best = np.minimum(*margins)[passes].nlargest(MOST_MARKERS).index
        rounded = cpm[best].map(lambda level: int(float(f"{level:.2g}")))
        chosen.append(ids.loc[best].assign(cells=cells, cpm=rounded))
    return pd.concat(chosen).reset_index()[["cells", "symbol", "entrez", "ensembl", "cpm"]]


if __name__ == "__main__":
    choose_markers(gene_ids(sys.argv[1])).to_csv(sys.stdout, sep="\t", index=False)
