"""What a dataset's values measure. `prepare/` decides it once, and the dataset carries it."""

from enum import StrEnum


class Measurement(StrEnum):
    EXPRESSION = "expression"
    """log2 of amounts of RNA, of which cell types hold more or less."""
    METHYLATION = "methylation"
    """Betas: the share of DNA that is methylated at a CpG."""

    @property
    def bounded(self) -> bool:
        """Whether values are fractions. Those mix as they are, and every cell counts the same."""
        return self is Measurement.METHYLATION
