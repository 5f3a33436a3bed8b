"""The numbers that sum up a validation."""

from collections.abc import Iterator
from enum import StrEnum

import numpy as np
import pandas as pd

from cssam.studies.validate.pure_samples import Validation, correlation


class Measure(StrEnum):
    FEATURES = "features compared"
    LEFT_OUT = "features left out (incomplete, or used to estimate proportions)"
    MIXED_SAMPLES = "mixed samples"
    MIXTURES = "distinct mixtures"
    PURE_SAMPLES = "pure samples"
    PROFILE_R = "correlation of deconvolved with pure"
    ROC_AREA = "ROC area"
    MIXTURE_R = "correlation of measured with reconstituted"
    OFF_TWOFOLD = "share of values over twofold from reconstituted"
    OFF_HIGHER = "share of those that are higher when measured"


def measure_table(validation: Validation) -> pd.DataFrame:
    """Columns `measure`, `of` and `value`. What a design cannot give has no row."""
    table = pd.DataFrame(_measures(validation), columns=["measure", "of", "value"])
    return table.astype({"measure": str})


def shares_off_diagonal(bias: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shares of log2 differences that are higher, and lower, by more than each fold."""
    ordered = np.sort(bias, axis=None)
    higher = len(ordered) - np.searchsorted(ordered, np.log2(folds), side="right")
    return higher / len(ordered), np.searchsorted(ordered, -np.log2(folds)) / len(ordered)


def _measures(validation: Validation) -> Iterator[tuple[Measure, str, float]]:
    yield Measure.FEATURES, "all", len(validation.features)
    yield Measure.LEFT_OUT, "all", validation.features_left_out
    yield Measure.MIXED_SAMPLES, "all", len(validation.mixtures)
    yield Measure.MIXTURES, "all", len(validation.mixture_fractions.drop_duplicates())
    for cell_type in validation.deconvolved:
        yield Measure.PURE_SAMPLES, cell_type, len(validation.pure.get(cell_type, ()))
    for cell_type in validation.pure:
        yield Measure.PROFILE_R, cell_type, validation.profile_correlation(cell_type)
    for higher, lower, roc in validation.roc_curves():
        yield Measure.ROC_AREA, f"{higher} above {lower}", roc.area
    if validation.reconstituted is None:
        return
    yield Measure.MIXTURE_R, "all", correlation(validation.mixtures, validation.reconstituted)
    [above], [below] = shares_off_diagonal(
        validation.mixtures - validation.reconstituted, np.array([2])
    )
    yield Measure.OFF_TWOFOLD, "all", above + below
    if above + below:
        yield Measure.OFF_HIGHER, "all", above / (above + below)
