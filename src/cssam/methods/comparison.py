"""One contrast, as arrays that are ready to test."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Comparison:
    name: str
    tests: tuple[str, ...]
    samples: tuple[str, ...]
    features: np.ndarray
    is_case: np.ndarray
    expression: np.ndarray
    """Samples x features, complete, with the effects of covariates and blocks removed."""
    unlogged: np.ndarray | None
    """Samples x features before any log, floor, imputation or removal, for tests that ask."""
    proportions: np.ndarray
    """Samples x cell types. It has no columns where the dataset has no proportions."""
    cell_types: tuple[str, ...]
    covariates: np.ndarray
    """Samples x centred covariate columns, with categories as indicators."""
    blocks: np.ndarray
    """Each sample's block number. Labels move only within a block."""
    nuisance: np.ndarray
    """Samples x the independent covariate and block columns that `expression` is rid of."""
    clip: bool
    """Whether negative profiles are impossible, because the data has no negative values."""
    logged: bool = True
    """Whether `expression` is log2, not linear."""
    options: dict[str, Any] = field(default_factory=dict)
    """Settings that belong to one test, under that test's name."""
