"""What a user asks of a dataset, whether by config or from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from cssam.core.dataset import Proportions
from cssam.methods.comparison import Comparison


@dataclass(frozen=True)
class Study:
    """Everything is indexed by sample name, and holds the samples of `expression`."""

    expression: pd.DataFrame
    symbols: pd.Series
    unlogged: pd.DataFrame | None = None
    logged: bool = True
    proportions: Proportions | None = None
    groups: pd.Series | None = None
    reference: object = None
    contrasts: Mapping[str, Mapping[str, Any]] | None = None
    factors: Mapping[str, Any] | None = None
    covariates: pd.DataFrame | None = None
    block: pd.Series | None = None
    tests: Sequence[str] | None = None
    top_variable: int | None = None
    scale: str = "log2"
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Design:
    comparisons: tuple[Comparison, ...]
    groups: pd.DataFrame
    """Each contrast's samples, with their side and its label."""
    symbols: pd.Series
    proportions: str
    """measured, estimated or none."""
    notes: tuple[str, ...]
