"""Estimate proportions from marker genes, each of which one cell type alone expresses."""

from pathlib import Path

import numpy as np
import pandas as pd

from cssam.core.dataset import Dataset, Proportions
from cssam.core.errors import InputError, name_some
from cssam.io.tables.markers import read_markers
from cssam.prepare.proportions.genes import Found, find_genes

FEWEST_TO_WEIGH = 4
LEAST_AGREEMENT = 0.2
SCALE_DOUBT = 1.0
"""How far, in natural logs, one cell type's markers are expected to outshine another's."""


def from_markers(path: Path, dataset: Dataset) -> Proportions:
    markers, notes = read_markers(path)
    found = find_genes(dataset, markers["gene"])
    types = markers["cell_type"].iloc[found.values.index]
    if absent := [name for name in markers["cell_type"].unique() if name not in types.array]:
        raise InputError(
            f"The data hold no marker of {name_some(absent)}. {path.name} names genes like "
            f"{name_some(markers['gene'][:3])}, and the data like "
            f"{name_some(dataset.expression.index[:3])}. Add markers, or an `annotation` table "
            "if those ids are of different kinds."
        )
    if missing := list(markers["gene"].drop(index=types.index)):
        notes.append(f"The data lack {len(missing):,} marker(s): {name_some(missing)}.")
    signals = marker_signals(found, types, notes)
    amounts = signals * _scales(signals.to_numpy())
    notes.append(
        f"Estimated the proportions from {len(types):,} markers of {path.name}, scaled so that "
        "each sample's cell types add up to the same. Markers show how a share varies between "
        "samples better than they show its size."
    )
    fractions = amounts.div(amounts.sum(axis=1), axis=0)
    return Proportions(fractions, True, found.used(types.index), tuple(notes))


def marker_signals(found: Found, types: pd.Series, notes: list[str]) -> pd.DataFrame:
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
        notes.append(
            f"The markers of {name_some(discordant)} hardly rise and fall together, so the "
            "differences between samples in those estimates may be mostly noise."
        )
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


def _scales(signals: np.ndarray) -> np.ndarray:
    """The factor for each cell type's signal that brings every sample's total nearest to one.

    Where the samples vary too little to show the factors, they stay near each other.
    """
    samples, types = signals.shape
    logs = np.zeros(types)
    for _ in range(100):
        amounts = signals * np.exp(logs)
        totals = amounts.sum(axis=1)
        errors = np.log(totals) - np.log(totals).mean()
        slopes = amounts / totals[:, None]
        slopes -= slopes.mean(axis=0)
        noise = errors @ errors / (samples - types) if samples > types else 1.0
        ridge = max(noise, 1e-12) / SCALE_DOUBT**2
        step = np.linalg.solve(
            slopes.T @ slopes + ridge * np.eye(types), slopes.T @ errors + ridge * logs
        )
        logs -= step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-8:
            break
    return np.exp(logs)
