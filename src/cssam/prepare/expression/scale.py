"""Judge from the values what they are, since what a series says about itself can be wrong."""

from enum import StrEnum

import numpy as np
import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.io.geo.series import Technology

# No instrument spans 2^30, and few linear scales end so low.
HIGHEST_LOG = 30.0
JUDGED_ROWS = 20_000


class Kind(StrEnum):
    LOG = "log2 values"
    LOG_RATIOS = "log2 ratios"
    LINEAR = "linear values"
    RATIOS = "linear ratios"
    COUNTS = "read counts"
    ABUNDANCES = "sequencing abundances (such as TPM or FPKM)"


def judge_kind(table: pd.DataFrame, technology: Technology, stated: str = "auto") -> Kind:
    """What the values are. `stated` is the user's word, which settles the scale."""
    if stated == "counts":
        return Kind.COUNTS
    values = table.to_numpy()
    some = values[:: len(values) // JUDGED_ROWS + 1]
    some = some[np.isfinite(some)] if np.isfinite(some).any() else values[np.isfinite(values)]
    least, low, middle, high = np.quantile(some, [0, 0.05, 0.5, 0.999])
    whole = bool(np.all(some == np.round(some)))
    sequenced = least >= 0 and (
        technology is Technology.SEQUENCING
        or (
            technology is Technology.UNKNOWN
            and (has_many_zeros(some) or (whole and stated == "auto"))
        )
    )
    # Logs of intensities lie well above 1, and logs of ratios or of counts reach down to 0.
    around_one = not sequenced and 0.05 < low < 1 < high and 0.5 < middle < 2
    linear = high > HIGHEST_LOG or around_one or (least >= 0 and _has_long_tail(some))
    if stated == "log2" or (stated == "auto" and not linear):
        centred = abs(middle) < 0.5 and technology is not Technology.SEQUENCING
        are_ratios = low < 0 and (centred or technology is Technology.TWO_COLOUR)
        return Kind.LOG_RATIOS if are_ratios else Kind.LOG
    if sequenced:
        # Estimated counts are fractional too, but unlike TPM they sum to well over a million.
        deep = np.median(np.nansum(values, axis=0)) > 3e6
        return Kind.COUNTS if whole or deep else Kind.ABUNDANCES
    if stated == "auto":
        _check_one_scale(table)
    return Kind.RATIOS if around_one else Kind.LINEAR


def has_many_zeros(values: np.ndarray) -> bool:
    """A sequencer sees nothing of some genes, where an array always sees background."""
    return bool(np.mean(values == 0) > 0.02)


def _has_long_tail(values: np.ndarray) -> bool:
    """In any unit, the top percent of genes is many times the top tenth. Their logs are not."""
    positive = values[values > 0]
    return len(positive) > 0 and np.quantile(positive, 0.99) > 3 * np.quantile(positive, 0.9)


def _check_one_scale(table: pd.DataFrame) -> None:
    tops = table.max()
    logged = tops.index[tops < HIGHEST_LOG]
    if len(logged) and tops.max() > 1000:
        raise InputError(
            f"The samples are not on one scale: {name_some(logged)} look logged, and the others "
            "linear. Keep one kind with `select`, or say what they are with `values`."
        )


def take_logs(values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """log2, above a floor if background subtraction has left values that have no log."""
    if not np.any(values <= 0):
        return np.log2(values), ["Took log2."]
    positive = values[values > 0]
    if not positive.size:
        raise InputError("No value is above 0, so these are not linear values. Mend `values`.")
    # For intensities, anything under 1 is noise. Other units have no such landmark.
    floor = 1.0 if np.median(positive) > 10 else float(np.quantile(positive, 0.01))
    note = f"Raised {np.sum(values < floor):,} values to a floor of {floor:.3g}, and took log2."
    return np.log2(np.maximum(values, floor)), [note]
