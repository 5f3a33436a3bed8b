"""Lay profiles over a dataset's features and its final cell types."""

from dataclasses import replace

import pandas as pd

from cssam.core.dataset import Dataset, Proportions
from cssam.core.errors import InputError, name_some
from cssam.core.names import fold
from cssam.core.notes import references as kinds
from cssam.prepare.proportions.genes import gene_of_each_feature
from cssam.prepare.proportions.profiles import Profiles
from cssam.prepare.proportions.regroup import Merge
from cssam.prepare.proportions.shares import OTHER


def split_merge(merge: Merge, cell_types: pd.Index, profiles: Profiles) -> Merge:
    """The groups that join the proportions' own cell types. Others join finer profiles to one."""
    own, finer = set(map(fold, cell_types)), set(map(fold, profiles.levels))
    return {
        name: parts
        for name, parts in merge.items()
        if not (fold(name) in own and set(map(fold, parts)) <= finer - own)
    }


def with_profiles(
    found: Proportions, profiles: Profiles, dataset: Dataset, merge: Merge, shares: pd.Series
) -> Proportions:
    """`shares` are the cell types' mean fractions before any were merged."""
    brightness = profiles.levels.mean(axis=1).to_numpy()
    genes = gene_of_each_feature(dataset, brightness, *profiles.spellings)
    if genes.empty:
        raise InputError(
            f"The profiles of {profiles.source} share no feature with the data. Their ids are like "
            f"{name_some(profiles.spellings[0][:3])}, and the data's like "
            f"{name_some(dataset.expression.index[:3])}. Add an `annotation` table of symbols."
        )
    levels = profiles.levels.iloc[genes].set_axis(dataset.expression.index[genes.index])
    called = {fold(name): name for name in levels}
    columns, used = {}, set()
    for name in found.fractions:
        wanted = [fold(part) for part in merge.get(name, [name])]
        if not set(wanted) <= called.keys():
            wanted = [fold(name)]
        if set(wanted) <= called.keys():
            parts = [called[part] for part in wanted]
            weights = _weights(parts, shares, profiles.abundance)
            columns[name] = levels[parts] @ (weights / weights.sum())
            used.update(parts)
    others = [name for name in levels if name not in used]
    if not columns:
        raise InputError(
            f"The profiles of {profiles.source} are of {name_some(others, 20)}, but the "
            f"proportions are of {name_some(found.fractions.columns, 20)}. Give them the same "
            "names, or join the profiles' cell types under the proportions' names with `merge`."
        )
    table = pd.DataFrame(columns).reindex(dataset.expression.index, columns=found.fractions.columns)
    notes = [
        kinds.PROFILES_GIVEN(
            names=list(columns), source=profiles.source, known=len(genes), features=len(table)
        )
    ]
    if lacking := [name for name in table if name not in columns and name != OTHER]:
        notes.append(kinds.PROFILES_LACKING(names=lacking, others=others or ["none"]))
    return replace(found, profiles=table).noting(*notes)


def _weights(parts: list[str], *known: pd.Series | None) -> pd.Series:
    """How common the parts are: in the samples, or else in the reference, or else alike."""
    for amounts in known:
        if amounts is not None:
            weights = amounts.groupby(fold).sum().reindex(map(fold, parts)).set_axis(parts)
            if weights.notna().all() and weights.sum() > 0:
                return weights
    return pd.Series(1.0, parts)
