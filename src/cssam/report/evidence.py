"""How far one gene list stands out from chance."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import pandas as pd

from cssam.core.catalogue import FDR_LEVELS
from cssam.report.gene_lists import Key
from cssam.report.terms import MODERATE_P, STRONG_P, WEAK_P, count_of, probability


class Evidence(IntEnum):
    NONE = 0
    WEAK = 1
    UNCHECKED = 2
    MODERATE = 3
    FEW = 4
    STRONG = 5

    @classmethod
    def of(cls, p: float) -> Evidence:
        grades = {STRONG_P: cls.STRONG, MODERATE_P: cls.MODERATE, WEAK_P: cls.WEAK}
        return next((grade for bound, grade in grades.items() if p <= bound), cls.NONE)

    @property
    def sure(self) -> bool:
        return self >= Evidence.MODERATE

    @property
    def verdict(self) -> str:
        """Of evidence that is sure."""
        return "Probably" if self == Evidence.MODERATE else "Yes"

    @property
    def label(self) -> str:
        return {
            Evidence.NONE: "No evidence",
            Evidence.WEAK: "Weak evidence",
            Evidence.UNCHECKED: "Not checked by relabelling",
            Evidence.FEW: "Top hits are clear",
            Evidence.MODERATE: "Moderate evidence",
            Evidence.STRONG: "Strong evidence",
        }[self]


@dataclass(frozen=True)
class Finding:
    """One ranking of the genes in one direction: a row of the summary table."""

    key: Key
    family: str
    direction: str
    genes: dict[float, int]
    """How many are called at each FDR."""
    intervals: dict[float, tuple[int, int]]
    """The Monte Carlo interval of each count."""
    min_fdr: float
    p: float
    p_study_wide: float
    permutations: int
    searched: int
    """How many contrasts and cell types its test searched."""

    @classmethod
    def all_in(cls, summary: pd.DataFrame) -> list[Self]:
        searched = summary.drop_duplicates(list(Key._fields)).value_counts(["family", "test"])
        counts = {level: f"genes_at_{level}" for level in FDR_LEVELS}
        return [
            cls(
                key=Key(*(row[name] for name in Key._fields)),
                genes={level: row[name] for level, name in counts.items()},
                intervals={
                    level: (row[f"{name}_low"], row[f"{name}_high"])
                    for level, name in counts.items()
                },
                searched=searched[row["family"], row["test"]],
                **{name: row[name] for name in ("family", "direction", "permutations")},
                **{name: row[name] for name in ("min_fdr", "p", "p_study_wide")},
            )
            for row in summary.to_dict("records")
        ]

    @property
    def level(self) -> float | None:
        """The strictest FDR at which it calls a gene."""
        return next((level for level, genes in self.genes.items() if genes), None)

    @property
    def evidence(self) -> Evidence:
        if math.isnan(self.p_study_wide):
            return Evidence.UNCHECKED if self.level == FDR_LEVELS[0] else Evidence.NONE
        # A list's p sums over all its genes, which drowns a few that changed beyond doubt.
        # Those must pass Bonferroni's correction for the test's lists, at the strictest level.
        few = self.direction == "both" and self.min_fdr * self.searched <= STRONG_P
        return max(Evidence.of(self.p_study_wide), Evidence.FEW if few else Evidence.NONE)

    @property
    def rank(self) -> tuple[int, float, bool, float]:
        """The best is least. Of two that are as good, the one of both directions says more."""
        return -self.evidence, self.level or 1, self.direction != "both", self.p

    def support(self) -> Iterator[str]:
        if self.evidence == Evidence.UNCHECKED:
            yield (
                "The FDRs come from p-values that take genes of equal intensity to be equally "
                "noisy. Between individuals they are not, so expect more false calls than stated."
            )
        elif self.evidence == Evidence.FEW:
            best, whole = probability(self.min_fdr), probability(self.p_study_wide)
            yield f"The best has FDR {best}. The list as a whole has a study-wide p of {whole}."
        elif not math.isnan(self.p_study_wide):
            yield f"Study-wide p {probability(self.p_study_wide)}."
            if self.evidence < Evidence.STRONG and self.p * self.permutations < 1.5:
                yield f"That is as low as {count_of(self.permutations, 'relabelling')} can show."
        if self.level:
            low, high = self.intervals[self.level]
            if high - low > max(0.25 * self.genes[self.level], 10):
                yield (
                    f"The count is unsteady ({low:,} to {high:,} with other relabellings); more "
                    "permutations would settle it."
                )
