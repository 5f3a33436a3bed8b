"""Estimate proportions from whole profiles: a signature table, or samples of sorted cells."""

from pathlib import Path

import numpy as np
import pandas as pd

from cssam.core.dataset import Dataset, Proportions
from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name, one_spelling
from cssam.io.tables.expression import read_expression
from cssam.prepare.expression.scale import HIGHEST_LOG
from cssam.prepare.proportions.genes import Found, find_genes
from cssam.prepare.proportions.unmix import unmix

GENES_PER_TYPE = 50
LEAST_MARGIN = 1.0
"""By how much (log2) a cell type must outdo every other for a gene to stand for it."""
LARGEST_SIGNATURE = 2000
"""A longer table holds whole profiles, from which a signature has yet to be chosen."""
POOR_FIT = 0.3


def from_signature(path: Path, dataset: Dataset) -> Proportions:
    table = read_expression(path, subject="signature")
    profiles, notes = table.values, list(table.notes)
    if 1 < profiles.max(axis=None) <= HIGHEST_LOG:
        profiles = 2**profiles
        notes.append(f"Took the values of {path.name} as log2, since none exceeds {HIGHEST_LOG:g}.")
    elif (profiles < 0).any(axis=None):
        raise InputError(
            f"{path.name} has negative values but is not on the log2 scale. A signature gives "
            "each gene's expression in each cell type, not scores or differences."
        )
    names = [profiles.index.to_series(), *([] if table.symbols is None else [table.symbols])]
    found = find_genes(dataset, *names)
    matched = profiles.iloc[found.values.index].set_axis(found.values.index)
    usable = matched[matched.notna().all(axis=1) & (matched > 0).any(axis=1)]
    notes.append(f"Found {len(matched):,} of the {len(profiles):,} genes of {path.name}.")
    if len(usable) < len(matched):
        notes.append(f"Left out {len(matched) - len(usable):,} of them with gaps or only zeros.")
    _check_overlap(usable, path.name, profiles.index, dataset)
    if len(usable) > min(LARGEST_SIGNATURE, len(dataset.expression) / 2):
        floor = np.median(usable.to_numpy()[usable.to_numpy() > 0]) / 10
        usable = usable.loc[_telling_genes(np.log2(usable + floor), 0.0, notes)]
    return _estimate(usable, found, f"the signature {path.name}", notes)


def from_reference(column: str, reference: Dataset, dataset: Dataset) -> Proportions:
    column = find_name(column, reference.samples.columns, "columns of the reference's samples")
    labels = one_spelling(reference.samples[column])
    notes = []
    if unlabelled := list(labels.index[labels == ""]):
        notes.append(
            f"Left out {len(unlabelled):,} sorted sample(s) with no '{column}': "
            f"{name_some(unlabelled)}."
        )
    found = find_genes(dataset, reference.expression.index.to_series(), reference.symbols)
    sorted_cells = reference.expression.iloc[found.values.index].set_axis(found.values.index)
    members = {name: sorted_cells.loc[:, labels == name] for name in labels.unique() if name}
    # Medians, since a sorted sample is now and then impure or mislabelled.
    levels = pd.DataFrame({name: cells.median(axis=1) for name, cells in members.items()})
    spreads = pd.DataFrame({name: cells.std(axis=1) for name, cells in members.items()})
    levels = levels.dropna()
    _check_overlap(levels, f"The reference's '{column}'", reference.expression.index, dataset)
    # Equal totals make the amounts shares of the RNA, whatever the normalisation did.
    levels -= np.log2((2**levels).mean())
    chosen = _telling_genes(levels, spreads.loc[levels.index].fillna(0).to_numpy(), notes)
    counts = name_some((f"{cells.shape[1]} {name}" for name, cells in members.items()), 30)
    estimate = _estimate(2 ** levels.loc[chosen], found, f"sorted samples ({counts})", notes)
    return estimate.noting(
        "They are shares of the RNA, in which RNA-rich cells count for more.",
        *(f"Sorted cells: {note}" for note in reference.notes),
    )


def _check_overlap(profiles: pd.DataFrame, source: str, ids: pd.Index, dataset: Dataset) -> None:
    if profiles.shape[1] < 2:
        raise InputError(f"{source} needs two cell types or more, but has: {name_some(profiles)}.")
    if len(profiles) < 2 * profiles.shape[1]:
        raise InputError(
            f"{source} shares only {len(profiles)} genes with the data, too few for "
            f"{profiles.shape[1]} cell types. Its ids are like {name_some(ids[:3])}, and the "
            f"data's like {name_some(dataset.expression.index[:3])}. If those are of different "
            "kinds, add an `annotation` table that gives their symbols."
        )


def _telling_genes(levels: pd.DataFrame, spreads: np.ndarray | float, notes: list[str]) -> pd.Index:
    """For each cell type, the genes that most surely exceed their level in all the others."""
    values = levels.to_numpy()
    own = values.argmax(axis=1)
    margins = values.max(axis=1) - np.partition(values, -2, axis=1)[:, -2]
    sure = margins - np.broadcast_to(spreads, values.shape)[np.arange(len(own)), own]
    ranked = pd.Series(own, levels.index).iloc[np.argsort(-sure, kind="stable")]
    ranked = ranked[pd.Series(margins >= LEAST_MARGIN, levels.index)[ranked.index]]
    # On a small panel, leave most features to be tested.
    most = min(GENES_PER_TYPE, max(3, len(levels) // (10 * levels.shape[1])))
    chosen = ranked.groupby(ranked).head(most)
    if len(chosen) <= levels.shape[1]:
        raise InputError(
            f"Only {len(chosen)} genes are twice as high in one of {name_some(levels.columns)} as "
            "in the others, too few to tell them apart. Use cell types that differ more."
        )
    if alike := [name for type_, name in enumerate(levels.columns) if type_ not in chosen.array]:
        notes.append(
            f"No gene is twice as high in {name_some(alike)} as in every other cell type, so "
            "those estimates are unsure. Consider merging them with their nearest kin."
        )
    return chosen.index.sort_values()


def _estimate(profiles: pd.DataFrame, found: Found, source: str, notes: list[str]) -> Proportions:
    mixtures = found.values.loc[profiles.index]
    if sparse := list(mixtures.columns[mixtures.count() <= profiles.shape[1]]):
        raise InputError(
            f"{name_some(sparse)} lack values for nearly all genes of {source}. "
            "Leave them out with `select`."
        )
    amounts, fits = unmix(profiles.to_numpy(), mixtures.to_numpy())
    poor = mixtures.columns[fits < POOR_FIT]
    if len(poor) > len(fits) / 2 or not amounts.any(axis=1).all():
        raise InputError(
            f"No mixture of {source} resembles {name_some(poor)} (correlation under {POOR_FIT}). "
            "Check that it is for this tissue and species, and that the data are not ratios."
        )
    notes.insert(
        0,
        f"Estimated the proportions from {len(profiles):,} genes of {source}, by robust "
        f"non-negative regression. The fits' median correlation was {np.median(fits):.2f}.",
    )
    if len(poor):
        notes.append(f"The fit was poor (under {POOR_FIT}) for {name_some(poor)}.")
    fractions = amounts / amounts.sum(axis=1, keepdims=True)
    table = pd.DataFrame(fractions, mixtures.columns, profiles.columns)
    return Proportions(table, True, found.used(profiles.index), tuple(notes))
