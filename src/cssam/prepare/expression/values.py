"""Bring values of any kind to normalised log2, and say what was done."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cssam.core.errors import InputError
from cssam.io.geo.series import Technology
from cssam.numerics.quantile import quantile_normalize
from cssam.prepare.expression.counts import LEAST_ABUNDANCE, LEAST_COUNT, counts_per_million
from cssam.prepare.expression.scale import Kind, has_many_zeros, judge_kind, take_logs

# RMA equalises probes, not probe sets, so the quartiles of RMA arrays still differ: by a standard
# deviation of up to 0.08 in the series tried, and more for unlike tissues. MAS5's differ by 0.2.
QUARTILE_SPREAD = 0.15
LONE_ARRAY_SHIFT = 0.5
SMALLEST_ARRAY = 200


@dataclass(frozen=True)
class Normalized:
    expression: pd.DataFrame
    unlogged: pd.DataFrame | None
    notes: list[str]


def normalize_values(
    table: pd.DataFrame,
    method: str = "auto",
    stated: str = "auto",
    technology: Technology = Technology.UNKNOWN,
    said_normalized: bool = False,
    seen_in: int | None = None,
) -> Normalized:
    """`method` and `stated` are the config's `normalize` and `values`.

    `seen_in` is the number of samples in which a sequenced gene must be seen, if not the usual.
    """
    kind = judge_kind(table, Technology.SEQUENCING if method == "counts" else technology, stated)
    how = "were judged to be" if stated == "auto" else "were taken, after the config, as"
    notes = [f"The values {how} {kind}."]
    sequenced = kind in (Kind.COUNTS, Kind.ABUNDANCES)
    if method == "counts" and not sequenced:
        raise InputError(
            f"`normalize: counts` needs counts, but these are {kind} or have negative values. "
            "Leave `normalize` out, or say what they are with `values`."
        )
    unlogged = None if kind in (Kind.LOG, Kind.LOG_RATIOS) else table
    if sequenced and method != "none":
        least = LEAST_COUNT if kind is Kind.COUNTS else LEAST_ABUNDANCE
        table, steps = counts_per_million(table, least, seen_in)
        unlogged, values = table, np.log2(table.to_numpy() + 1)
    elif sequenced:
        values, steps = take_logs(table.to_numpy() + 1)[0], ["Took log2(value + 1)."]
    elif unlogged is not None:
        values, steps = take_logs(table.to_numpy())
    else:
        values, steps = table.to_numpy(), []
    notes += steps
    if method == "quantile":
        values = quantile_normalize(values)
        notes.append("Quantile-normalised the samples, as the config says.")
    elif method == "none":
        notes.append("Did not normalise, as the config says.")
    elif not sequenced and values.shape[1] > 1:
        values, step = _normalize_if_needed(values, kind, technology, said_normalized)
        notes.append(step)
    expression = pd.DataFrame(values, table.index, table.columns, copy=False)
    return Normalized(expression, unlogged, notes)


def _normalize_if_needed(
    values: np.ndarray, kind: Kind, technology: Technology, said_normalized: bool
) -> tuple[np.ndarray, str]:
    if len(values) < SMALLEST_ARRAY:
        return values, "Did not normalise: in so small a panel, most features may truly change."
    if kind is Kind.LOG and (technology is Technology.SEQUENCING or has_many_zeros(values)):
        return _equalize_depths(values)
    quartiles = np.array([_quartiles(column) for column in values.T])
    are_ratios = kind in (Kind.RATIOS, Kind.LOG_RATIOS)
    # An array's spread of ratios is biology; only their centre is the dyes' doing.
    compared = quartiles[:, 1:2] if are_ratios else quartiles
    spread = compared.std(axis=0).mean()
    shift = np.abs(compared - np.median(compared, axis=0)).mean(axis=1).max()
    # The quartiles of a few features differ by chance: a median's error is about IQR / sqrt(p).
    chance = np.median(quartiles[:, 2] - quartiles[:, 0]) / np.sqrt(len(values))
    allowed = max(2 if said_normalized else 1, 2 * chance / QUARTILE_SPREAD)
    evidence = f"their {'medians' if are_ratios else 'quartiles'} varied by SD {spread:.2f}"
    if spread <= allowed * QUARTILE_SPREAD and shift <= allowed * LONE_ARRAY_SHIFT:
        return values, f"The samples were normalised already ({evidence}), and were left so."
    evidence += f", and by {shift:.2f} at most"
    if are_ratios:
        return values - quartiles[:, 1], f"Centred each array's ratios on 0: {evidence}."
    return quantile_normalize(values), f"Quantile-normalised the samples: {evidence}."


def _equalize_depths(logs: np.ndarray) -> tuple[np.ndarray, str]:
    """For logged counts, whose zeros must stay equal, as quantiles would not leave them."""
    table = pd.DataFrame(logs)
    means = table.mean(axis=1)
    shifts = table.sub(means, axis=0)[means >= means.quantile(0.75)].median().fillna(0).to_numpy()
    evidence = f"their bright genes' levels varied by SD {shifts.std():.2f}"
    if shifts.std() <= QUARTILE_SPREAD and np.abs(shifts).max() <= LONE_ARRAY_SHIFT:
        return logs, f"The libraries were normalised already ({evidence}), and were left so."
    added = 1.0 if np.nanmin(logs) == 0 else 0.0
    scaled = np.log2((2**logs - added) / 2**shifts + added)
    return scaled, f"Scaled the libraries by the median of ratios: {evidence}."


def _quartiles(column: np.ndarray) -> np.ndarray:
    ordered = np.sort(column[~np.isnan(column)])
    return ordered[(len(ordered) * np.array([0.25, 0.5, 0.75])).astype(int)]
