"""How gene lists are grouped and graded."""

from enum import StrEnum

FDR_LEVELS = (0.05, 0.15, 0.3)

WHOLE_SAMPLE = "all"
"""The `cell_type` of a list that speaks of no single cell type."""


class Family(StrEnum):
    """A question that has its own relabellings and its own study-wide p."""

    TISSUE = "tissue"
    """Does the sample as a whole differ? Proportions play no part."""
    CELL_TYPES = "cell types"
    """What differs beyond composition, and where?"""
