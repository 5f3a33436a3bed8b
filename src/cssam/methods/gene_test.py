"""What the permutation engine asks of a test."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from cssam.methods.comparison import Comparison

WHOLE_SAMPLE = "all"
"""The `cell_type` of a list that speaks of no single cell type."""


@dataclass(frozen=True)
class GeneList:
    """One ranking of the features. A test gives one or several."""

    cell_type: str = WHOLE_SAMPLE
    two_sided: bool = True
    in_gene_table: bool = True


class Fdr(NamedTuple):
    """Lists x features. A one-sided list has NaN for `up` and `down`."""

    both: np.ndarray
    up: np.ndarray
    down: np.ndarray


class GeneTest(ABC):
    """Prepared once from the data, it then maps labellings to statistics.

    An instance is pickled for the shards and shared between threads, so calls must not change it.
    """

    needs_proportions: ClassVar[bool] = True
    needs_replicates: ClassVar[bool] = True
    needs_unlogged: ClassVar[bool] = False
    thinning: int = 1
    """A costly test sees the first few blocks of random labellings, then one in this many."""
    relabelled: bool = True
    """False where `refine` gives FDRs that owe nothing to relabelling."""

    notes: tuple[str, ...] = ()
    """What the test left out or decided, as sentences for the log and the report."""

    lists: tuple[GeneList, ...]

    @abstractmethod
    def __init__(self, comparison: Comparison) -> None: ...

    @abstractmethod
    def statistics(self, labellings: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        """Labellings x lists x features, finite, from labellings x samples (True for a case).

        The observed labelling is asked for in float64, and the null in float32.
        """

    @abstractmethod
    def describe(self, is_case: np.ndarray) -> dict[str, np.ndarray]:
        """Columns of the gene table, each lists x features: `reference`, `case` and any others."""

    def refine(self, fdr: Fdr) -> tuple[Fdr, dict[str, np.ndarray]]:
        """The FDRs to report, given those that relabelling measured, and columns they add."""
        return fdr, {}
