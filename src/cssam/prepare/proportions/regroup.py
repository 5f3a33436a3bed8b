"""Merge and drop cell types."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from cssam.core.dataset import Proportions
from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name, fold
from cssam.core.notes import Note
from cssam.core.notes import proportions as kinds
from cssam.prepare.proportions.shares import rescaled

TRACE = 0.001
"""An estimate below this cannot be told from none."""

type Merge = Mapping[str, Sequence[str]]


def merged_names(names: Sequence[str], merge: Merge) -> tuple[dict[str, str], list[Note]]:
    """What each cell type is called once merged."""
    notes = []
    target: dict[str, str] = {}
    for name, wanted in merge.items():
        parts = [find_name(part, names, "cell types") for part in wanted]
        if twice := [part for part in parts if part in target or parts.count(part) > 1]:
            raise InputError(f"`merge` names {twice[0]} twice. Put each cell type in one group.")
        target |= dict.fromkeys(parts, name)
        notes.append(kinds.MERGED(parts=parts, name=name))
    new_names = set(map(fold, merge))
    if taken := [name for name in names if name not in target and fold(name) in new_names]:
        raise InputError(
            f"`merge` makes a second {taken[0]}. List {taken[0]} among its parts, or rename it."
        )
    return {name: target.get(name, name) for name in names}, notes


def regroup(found: Proportions, merge: Merge, drop: Sequence[str]) -> Proportions:
    """A merged type takes the place of its first part, and `drop` may name it."""
    target, notes = merged_names(list(found.fractions), merge)
    fractions = found.fractions.T.groupby(target, sort=False).sum().T
    if dropped := list({find_name(name, fractions, "cell types left"): None for name in drop}):
        kind = kinds.DROPPED_SCORES if found.relative else kinds.DROPPED
        notes.append(kind(names=dropped, share=fractions[dropped].sum(axis=1).mean()))
    fractions = _without(fractions, dropped)

    # A cell type that is in no sample has no expression to deconvolve.
    is_seen = fractions > (TRACE if found.estimated and not found.relative else 0)
    if unseen := list(is_seen.columns[~is_seen.any()]):
        notes.append(kinds.UNSEEN(names=unseen))
    if found.estimated and (is_rare := is_seen.any() & (is_seen.mean() < 0.5)).any():
        notes.append(kinds.RARE(names=is_seen.columns[is_rare], trace=TRACE))
    fractions = _without(fractions, unseen).rename_axis(index="sample", columns=None)
    return replace(found, fractions=fractions).noting(*notes)


def _without(fractions: pd.DataFrame, cell_types: list[str]) -> pd.DataFrame:
    """The other cell types, rescaled to sum to 1."""
    left = fractions.drop(columns=cell_types)
    if left.shape[1] < 2:
        raise InputError(
            f"Only {name_some(left.columns) or 'nothing'} is left of the cell types, and the "
            "deconvolution needs two. Merge or drop fewer, and check that they suit this tissue."
        )
    if empty := list(left.index[left.sum(axis=1) == 0]):
        raise InputError(
            f"{name_some(empty)} hold nothing but {name_some(cell_types)}. Keep those cell types, "
            "or leave the samples out with `select`."
        )
    return rescaled(left) if cell_types else left
