"""What may be exchanged: samples within a subject, and whole subjects with each other."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cssam.numerics.least_squares import group_means

# Of the contrast's standard deviation. An age that grows between visits is still the subject's.
_LEAST_RANGE = 0.25


@dataclass(frozen=True, eq=False)
class Exchange:
    """A unit is what moves as one: a sample of a subject that the contrast varies in, or else a
    whole subject. Units move within their stratum: the subject, or that of all whole subjects.
    """

    units: np.ndarray
    """Each sample's unit."""
    strata: np.ndarray
    """Each unit's stratum."""
    fixed_subjects: np.ndarray
    """Samples x indicators of the subjects whose level no relabelling bears on."""
    within: int
    between: int
    """How many subjects are relabelled within themselves, and how many as wholes."""

    @classmethod
    def of(cls, contrast: np.ndarray, subjects: np.ndarray) -> Self:
        order = np.argsort(subjects, kind="stable")
        starts = np.flatnonzero(np.diff(subjects[order], prepend=-1))
        lowest, highest = (
            end.reduceat(contrast[order], starts) for end in (np.minimum, np.maximum)
        )
        varies = highest - lowest > _LEAST_RANGE * contrast.std()
        whole = ~varies[subjects]
        moves = bool(whole.any() and np.ptp(contrast[whole]) > 0)
        leaders = np.where(whole, order[starts][subjects], np.arange(len(subjects)))
        leaders, units = np.unique(leaders, return_inverse=True)
        strata = np.unique(np.where(whole, -1, subjects)[leaders], return_inverse=True)[1]
        fixed = (subjects[:, None] == np.flatnonzero(varies | (not moves))).astype(float)
        return cls(units, strata, fixed, int(varies.sum()), int((~varies).sum()) * moves)

    def unit_means(self, values: np.ndarray) -> np.ndarray:
        return group_means(values, self.units)

    def within_strata(self, values: np.ndarray) -> np.ndarray:
        """Units' values, less their stratum's mean."""
        return values - group_means(values, self.strata)[self.strata]
