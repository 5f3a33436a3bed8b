"""A dataset and its cell proportions as the analysis sees them, wherever they came from."""

from dataclasses import dataclass, replace

import pandas as pd

from cssam.core.measurement import Measurement
from cssam.core.notes import Note


@dataclass(frozen=True)
class Dataset:
    expression: pd.DataFrame
    """Features x samples, log2 and normalised, or betas. Missing values are NaN."""
    samples: pd.DataFrame
    """A row per column of `expression`, in that order. Cells are text, "" where empty."""
    symbols: pd.Series
    """Each feature's gene symbol, "" where unknown."""
    unlogged: pd.DataFrame | None = None
    """The values before the log or floor, if one was applied. Normal scores rank these."""
    notes: tuple[Note, ...] = ()
    dropped: pd.Series | None = None
    """The symbol of each feature that was read, but is not in `expression`."""
    measurement: Measurement = Measurement.EXPRESSION
    places: pd.DataFrame | None = None
    """Each feature's `chromosome` ("" where unknown) and `position`, if the platform has them."""


@dataclass(frozen=True)
class Proportions:
    fractions: pd.DataFrame
    """Samples x cell types. Each row sums to 1."""
    estimated: bool = False
    features_used: tuple[str, ...] = ()
    """The features that an estimate rests on. They are no independent evidence, so go untested."""
    notes: tuple[Note, ...] = ()
    profiles: pd.DataFrame | None = None
    """The dataset's features x these cell types: typical linear expression, NaN where unknown."""
    relative: bool = False
    """Whether the fractions only order the samples, and their level is arbitrary."""

    def noting(self, *notes: Note) -> Proportions:
        return replace(self, notes=(*self.notes, *notes))
