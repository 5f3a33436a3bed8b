"""What each cell type expresses, from a table or from samples of sorted cells."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cssam.core.dataset import Dataset
from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name, one_spelling
from cssam.core.notes import Note
from cssam.core.notes import references as kinds
from cssam.io.tables.expression import read_expression

HIGHEST_LOG = 30.0


@dataclass(frozen=True)
class Profiles:
    levels: pd.DataFrame
    """Genes, by position, x cell types. Linear, and NaN where unknown."""
    spellings: list[pd.Series]
    """The genes' names, in each kind of id that the source has."""
    source: str
    """For messages."""
    kind: str
    """For a methods paragraph."""
    notes: list[Note]
    bounds: tuple[pd.DataFrame, pd.DataFrame] | None = None
    """The least and the most that each level may be. Without them, it is a user's own table."""
    per_cell: bool = True
    """If not, a column's scale is arbitrary, and estimates are shares of the RNA."""
    abundance: pd.Series | None = None
    """How common each cell type was in the source."""

    def __post_init__(self) -> None:
        if self.levels.shape[1] < 2:
            raise InputError(
                f"Profiles need two cell types or more, but {self.source} gives "
                f"{name_some(self.levels.columns) or 'none'}."
            )


def from_table(table: Path | pd.DataFrame, betas: bool) -> Profiles:
    """Features x cell types, linear or log2; or betas."""
    if isinstance(table, pd.DataFrame):
        name, notes, spellings = "the table given", [], [table.index.astype(str).to_series()]
        levels = table.select_dtypes("number").astype(float).rename(columns=str)
    else:
        read = read_expression(table, subject="signature")
        name, notes, levels = table.name, list(read.notes), read.values
        spellings = [levels.index.to_series(), *([] if read.symbols is None else [read.symbols])]
    levels = levels.reset_index(drop=True).replace([np.inf, -np.inf], np.nan)
    least, most = levels.min(axis=None), levels.max(axis=None)
    if betas:
        if least < 0 or most > 1:
            raise InputError(
                f"The values of {name} run from {least:.3g} to {most:.3g}. For methylation, give "
                "each CpG's beta in each cell type, between 0 and 1."
            )
    elif least < 0 and (most > HIGHEST_LOG or abs(levels.mean(axis=1)).median() < 0.1):
        raise InputError(
            f"Some values of {name} are negative, but they are no log2 levels. Give each gene's "
            "expression in each cell type, not scores or differences."
        )
    elif 1 < most <= HIGHEST_LOG:
        levels = 2**levels - (least == 0)  # logs that stop at 0 had 1 added
        notes.append(kinds.TAKEN_AS_LOG(file=name, highest=HIGHEST_LOG))
    return Profiles(levels, spellings, name, "a reference panel" if betas else "a signature", notes)


def from_sorted_cells(column: str, cells: Dataset, betas: bool) -> Profiles:
    column = find_name(column, cells.samples.columns, "columns of the reference's samples")
    labels = one_spelling(cells.samples[column])
    notes = [kinds.OF_SORTED_CELLS(note=note) for note in cells.notes]
    if unlabelled := (labels == "").sum():
        notes.append(kinds.UNLABELLED(count=unlabelled, what="sorted samples", column=column))
    values = cells.expression.reset_index(drop=True)
    members = {name: values.loc[:, labels == name] for name in labels.unique() if name}
    # Medians, since a sorted sample is now and then impure or mislabelled.
    middle = pd.DataFrame({name: each.median(axis=1) for name, each in members.items()})
    spread = pd.DataFrame(
        {name: abs(each.sub(middle[name], axis=0)).median(axis=1) for name, each in members.items()}
    )
    low, levels, high = (
        part if betas else 2**part for part in (middle - spread, middle, middle + spread)
    )
    counts = name_some((f"{each.shape[1]} {name}" for name, each in members.items()), 30)
    return Profiles(
        levels,
        [cells.expression.index.to_series(), cells.symbols],
        f"sorted samples ({counts})",
        "profiles of sorted cells",
        notes,
        bounds=(low, high),
        per_cell=betas,
    )
