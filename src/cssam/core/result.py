"""The tables that an analysis gives. docs/outputs.md describes their columns."""

from dataclasses import dataclass, field

import pandas as pd

from cssam.core.notes import Note


@dataclass(frozen=True)
class Result:
    genes: pd.DataFrame
    summary: pd.DataFrame
    composition: pd.DataFrame
    curves: pd.DataFrame
    precision: pd.DataFrame
    groups: pd.DataFrame
    notes: tuple[Note, ...]
    sets: pd.DataFrame = field(default_factory=pd.DataFrame)
