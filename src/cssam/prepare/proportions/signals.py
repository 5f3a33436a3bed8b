"""Sum up each cell type's marker genes in one signal per sample."""

import numpy as np
import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.core.notes import Note
from cssam.core.notes.proportions import DISCORDANT
from cssam.prepare.proportions.genes import Found

FEWEST_TO_WEIGH = 4
LEAST_AGREEMENT = 0.2


def marker_signals(found: Found, types: pd.Series, notes: list[Note]) -> pd.DataFrame:
    """Samples x cell types: a weighted geometric mean of each type's markers."""
    signals, discordant = {}, []
    for name, genes in types.groupby(types, sort=False).groups.items():
        values = found.values.loc[genes]
        if blind := list(values.columns[values.count() == 0]):
            raise InputError(
                f"{name_some(blind)} have no value for any marker of {name}. "
                "Leave them out with `select`."
            )
        levels = values.mean(axis=1)
        # Centred first, so that a gap in a bright marker does not read as fewer cells.
        changes = values.sub(levels, axis=0)
        changes = changes.fillna(changes.mean()).to_numpy()
        common = changes.mean(axis=0)
        if min(changes.shape) >= FEWEST_TO_WEIGH:
            if _agreement(changes) < LEAST_AGREEMENT:
                discordant.append(name)
            else:
                common = _common_factor(changes)
        signals[name] = 2 ** (common + levels.mean())
    if discordant:
        notes.append(DISCORDANT(names=discordant))
    return pd.DataFrame(signals, found.values.columns)


def _common_factor(changes: np.ndarray) -> np.ndarray:
    """What the markers share, with most weight on those that follow it steeply and closely.

    That quietens a marker on an array's floor, and one that disease regulates.
    """
    common = changes.mean(axis=0)
    for _ in range(3):
        slopes = changes @ common
        slopes /= slopes.mean()
        noise = (changes - np.outer(slopes, common)).var(axis=1)
        # The median keeps a marker that fits well by chance from taking all the weight.
        weights = slopes.clip(0) / (noise + np.median(noise) + 1e-12)
        common = weights @ changes / (weights @ slopes)
    return common


def _agreement(changes: np.ndarray) -> float:
    """The mean correlation between two markers."""
    sizes = np.linalg.norm(changes, axis=1, keepdims=True)
    units = changes / np.where(sizes > 0, sizes, 1)
    return (np.sum(units.sum(axis=0) ** 2) - np.sum(units**2)) / (len(units) * (len(units) - 1))
