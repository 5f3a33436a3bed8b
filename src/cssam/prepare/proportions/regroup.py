"""Merge and drop cell types."""

from collections.abc import Mapping, Sequence

import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name, fold


def regroup(
    fractions: pd.DataFrame, merge: Mapping[str, Sequence[str]], drop: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """A merged type takes the place of its first part, and `drop` may name it."""
    notes = []
    target: dict[str, str] = {}
    for name, wanted in merge.items():
        parts = [find_name(part, fractions.columns, "cell types") for part in wanted]
        if twice := [part for part in parts if part in target or parts.count(part) > 1]:
            raise InputError(f"`merge` names {twice[0]} twice. Put each cell type in one group.")
        target |= dict.fromkeys(parts, name)
        notes.append(f"Merged {len(parts)} cell type(s) into {name}: {name_some(parts, 30)}.")
    new_names = set(map(fold, merge))
    if taken := [name for name in fractions if name not in target and fold(name) in new_names]:
        raise InputError(
            f"`merge` makes a second {taken[0]}. List {taken[0]} among its parts, or rename it."
        )
    fractions = fractions.T.groupby(lambda name: target.get(name, name), sort=False).sum().T

    if dropped := list({find_name(name, fractions, "cell types left"): None for name in drop}):
        notes.append(
            f"Dropped {len(dropped)} cell type(s), {name_some(dropped, 30)}, which made up "
            f"{fractions[dropped].sum(axis=1).mean():.1%} on average, and rescaled the rest."
        )
    return without(fractions, dropped), notes


def without(fractions: pd.DataFrame, cell_types: list[str]) -> pd.DataFrame:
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
    return left.div(left.sum(axis=1), axis=0)
