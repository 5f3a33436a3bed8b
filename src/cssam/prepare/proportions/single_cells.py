"""Each cell type's counts per cell, from single cells."""

import re
from typing import Any

import numpy as np
import pandas as pd

from cssam.core.errors import InputError
from cssam.core.names import find_name
from cssam.core.notes import Note
from cssam.core.notes import references as kinds
from cssam.core.settings import Reference
from cssam.io.single_cells import Cells, open_cells, sum_counts
from cssam.prepare.proportions.profiles import Profiles

FEWEST_CELLS = 10
MOST_TYPES = 200
HALF_WEIGHT = 20
"""A donor with this many cells of a type has half the say of one with very many."""
DONOR_COLUMNS = ("donor_id", "donor")
NAMES_GENES = re.compile(r"symbol|name|gene_?ids?|ensembl|features?$|_index", re.IGNORECASE)


def from_single_cells(source: Any, reference: Reference) -> Profiles:
    """`source` is a path or an AnnData."""
    with open_cells(source) as cells:
        types, notes = _cell_types(cells, reference)
        column = reference.donor or next((c for c in DONOR_COLUMNS if c in cells.labels), None)
        donors = _column(cells, column).cat.codes.to_numpy() if column else 0
        members = pd.DataFrame({"type": types.array, "donor": donors}).groupby(["type", "donor"])
        sums = sum_counts(cells, members.ngroup().fillna(-1).to_numpy(int))
    groups = members.size().rename("cells").reset_index()
    groups["total"] = sums.counts.sum(axis=1, dtype=float)
    groups = groups[groups["total"] > 0]
    groups["weight"] = groups["cells"] / (groups["cells"] + HALF_WEIGHT)
    sizes = _counts_per_cell(groups)

    shares, errors, units = {}, {}, {}
    for name, part in groups.groupby("type"):
        weights = (part["weight"] / part["weight"].sum()).to_numpy()
        each = sums.counts[part.index] / part[["total"]].to_numpy()
        mean, per_count = weights @ each, weights / part["total"].to_numpy()
        counting = (per_count * weights) @ each
        between_donors = weights**2 @ (each - mean) ** 2
        shares[name], errors[name] = mean, np.sqrt(np.maximum(counting, between_donors))
        units[name] = per_count @ weights
    share, error, unit = pd.DataFrame(shares), pd.DataFrame(errors), pd.Series(units)

    listed = ", ".join(f"{name} {size:,.0f}" for name, size in sizes.items())
    about = {"cells": groups["cells"].sum(), "file": cells.name, "column": reference.column}
    notes += [sums.note, kinds.CELLS_SUMMED(**about, sizes=listed)]
    if (count := groups["donor"].nunique()) > 1:
        notes.append(kinds.DONORS_BALANCED(donors=count, column=column))
    return Profiles(
        # A gene that was never seen may still be expressed at under one count.
        (share + unit / 2) * sizes,
        _spellings(sums.genes),
        cells.name,
        "single-cell profiles, allowing for RNA per cell and for each gene's capture efficiency",
        notes,
        bounds=((share - 2 * error) * sizes, (share + 2 * error + 2 * unit) * sizes),
        abundance=groups.groupby("type")["cells"].sum(),
    )


def _column(cells: Cells, wanted: str) -> pd.Series:
    """As categories of text."""
    column = cells.labels[find_name(wanted, cells.labels.columns, f"columns of {cells.name}")]
    return column.astype("category").cat.rename_categories(str)


def _cell_types(cells: Cells, reference: Reference) -> tuple[pd.Series, list[Note]]:
    """Each cell's type, missing for the cells that are left out."""
    types, notes = _column(cells, reference.column), []
    is_chosen = np.ones(len(types), bool)
    for name, levels in reference.select.items():
        column = _column(cells, name)
        wanted = [find_name(each, column.cat.categories, f"levels of '{name}'") for each in levels]
        is_chosen &= column.isin(wanted).to_numpy()
    is_labelled = (types.notna() & ~types.isin(["", "nan", "NA"])).to_numpy()
    if count := (is_chosen & ~is_labelled).sum():
        notes.append(kinds.UNLABELLED(count=count, what="cells", column=reference.column))
    types = types.where(is_chosen & is_labelled).cat.remove_unused_categories()
    counts = types.value_counts(sort=False)
    rare = counts.index[counts < FEWEST_CELLS]
    if len(counts) > MOST_TYPES or len(counts) - len(rare) < 2:
        raise InputError(
            f"'{reference.column}' of {cells.name} has {len(counts):,} levels, "
            f"{len(counts) - len(rare):,} of them with {FEWEST_CELLS} cells or more. Name a column "
            f"of 2 to {MOST_TYPES} cell types."
        )
    if len(rare):
        notes.append(kinds.FEW_CELLS(names=rare, fewest=FEWEST_CELLS, file=cells.name))
    return types.cat.remove_categories(rare), notes


def _counts_per_cell(groups: pd.DataFrame) -> pd.Series:
    """Each cell type's size, compared within donors, since each is sequenced to its own depth."""
    logs = np.log(groups["total"] / groups["cells"])

    def means(values: pd.Series, by: str) -> pd.Series:
        weighted = (values * groups["weight"]).groupby(groups[by]).transform("sum")
        return weighted / groups.groupby(by)["weight"].transform("sum")

    sizes = means(logs, "type")
    for _ in range(20):
        sizes = means(logs - means(logs - sizes, "donor"), "type")
    return np.exp(sizes.groupby(groups["type"].astype(str), sort=False).first())


def _spellings(genes: pd.DataFrame) -> list[pd.Series]:
    named = [genes[name] for name in genes if NAMES_GENES.search(name)]
    names = [column.astype(str) for column in (genes.index.to_series(), *named)]
    # AnnData numbers genes that have no names, and those numbers are no Entrez ids.
    return [each for each in names if list(each[:2]) != ["0", "1"]] or [names[0].str[:0]]
