"""One list's scores under the true labels, with what its p-values and fold changes rest on."""

from dataclasses import dataclass

import numpy as np

from cssam.methods.normal_scores.spread import Standardised


@dataclass(frozen=True)
class Observed:
    """Each array has one value for each tested feature."""

    intensity: np.ndarray
    standardised: Standardised
    """Of the contrast whose weights have length 1."""
    unit: np.ndarray | float
    """The difference in normal scores that a contrast of 1 stands for."""
    case_share: float
    replicate_p: np.ndarray | None
    """The contrast against the feature's own noise, where there are replicates."""

    def ends(self) -> np.ndarray:
        """The normal scores of the reference and of the case, without the centre's drift."""
        difference = self.standardised.deviation * self.unit
        return self.intensity + np.outer([-self.case_share, 1 - self.case_share], difference)
