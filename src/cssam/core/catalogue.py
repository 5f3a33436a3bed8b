"""Every gene test, registered once. Its code is `cssam.methods.<name>`, loaded only if it runs."""

from enum import StrEnum
from typing import NamedTuple


class Family(StrEnum):
    """A question that has its own relabellings and its own study-wide p."""

    TISSUE = "tissue"
    """Does the sample as a whole differ? Proportions play no part."""
    CELL_TYPES = "cell types"
    """What differs beyond composition, and where?"""


class Entry(NamedTuple):
    title: str
    families: tuple[Family, ...] = (Family.CELL_TYPES,)
    default: bool = True


TESTS = {
    "whole_tissue": Entry("Whole tissue", (Family.TISSUE,)),
    "cell_type": Entry("csSAM, by cell type"),
    "adjusted": Entry("Adjusted for composition"),
    "omnibus": Entry("csSAM, any cell type"),
    "joint": Entry("Joint test"),
    "normal_scores": Entry("Normal scores", tuple(Family), default=False),
}

FDR_LEVELS = (0.05, 0.15, 0.3)

WHOLE_SAMPLE = "all"
"""The `cell_type` of a list that speaks of no single cell type."""
