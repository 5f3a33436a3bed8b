"""Settle which samples a dataset has, and what is known of each."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name, fold, one_spelling
from cssam.io.geo.series import SeriesHeader
from cssam.io.geo.series_samples import sample_sheet
from cssam.io.matching import match_samples
from cssam.io.tables.samples import read_samples

Selection = Mapping[str, Any] | None


def series_samples(
    header: SeriesHeader, sheet: Path | None, select: Selection, complete: bool = True
) -> tuple[pd.DataFrame, list[str]]:
    """The chosen samples of a series, with GEO's characteristics and the user's columns.

    A `complete` sheet must have a row for each of them.
    """
    samples = sample_sheet(header)
    if sheet is None:
        return select_samples(samples, select)
    own = read_samples(sheet)
    matches, _ = match_samples(list(own.index), samples)
    samples, replaced = _lay_over(samples, own.loc[list(matches)].rename(index=matches))
    samples, notes = select_samples(samples, select)
    listed = set(matches.values())
    unlisted = [sample for sample in samples.index if complete and sample not in listed]
    strays = [row for row in own.index if row not in matches]
    return samples, [*own.attrs["notes"], *_check_rows(sheet, unlisted, strays), *replaced, *notes]


def own_samples(
    names: Sequence[str], features: pd.Index | None, sheet: Path | None, select: Selection
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The chosen rows of the user's sheet, and the name in the data of each."""
    if sheet is None:
        samples, notes = select_samples(pd.DataFrame(index=pd.Index(names, name="sample")), select)
        return samples, list(samples.index), notes
    own = read_samples(sheet).rename_axis("sample")
    matches, column = match_samples(names, own)
    name_of = {sample: name for name, sample in matches.items()}
    unlisted = [name for name in names if name not in matches]
    strays = [row for row in own.index if row not in name_of]
    if not matches and features is not None and own.index.isin(features).mean() > 0.5:
        raise InputError(
            f"The samples of {sheet.name} are the rows of the expression table. Transpose that "
            "table: it needs a row per feature and a column per sample."
        )
    # With `select`, a sample that has no row is not chosen; but it may be a misspelt one.
    notes = [
        *own.attrs["notes"],
        *_check_rows(sheet, unlisted if strays or not select else [], strays),
    ]
    if unlisted:
        notes.append(f"Left out {len(unlisted):,} samples with no row: {name_some(unlisted)}.")
    if column:
        notes.append(f"Matched the samples to the column '{column}' of {sheet.name}.")
    samples, selected = select_samples(own.loc[list(name_of)], select)
    return samples, [name_of[sample] for sample in samples.index], notes + selected


def select_samples(samples: pd.DataFrame, select: Selection) -> tuple[pd.DataFrame, list[str]]:
    """The samples that have one of the wanted levels in every column named."""
    if not select:
        return samples, []
    for cells, levels in _conditions(samples, select):
        present = one_spelling(cells).unique()
        for level in levels:
            find_name(level, present, f"levels of '{cells.name}'")
    chosen, columns = meets(samples, select), name_some(select)
    if not chosen.any():
        raise InputError(f"No sample meets all the conditions in `select` ({columns}).")
    return samples[chosen], [f"Selected {chosen.sum():,} of {len(chosen):,} samples by {columns}."]


def meets(samples: pd.DataFrame, select: Mapping[str, Any]) -> pd.Series:
    chosen = pd.Series(True, samples.index)
    for cells, levels in _conditions(samples, select):
        chosen &= cells.map(fold).isin([fold(level) for level in levels])
    return chosen


def _conditions(
    samples: pd.DataFrame, select: Mapping[str, Any]
) -> Iterator[tuple[pd.Series, list[str]]]:
    for wanted, levels in select.items():
        column = find_name(wanted, [*samples.columns, "sample"], "sample columns in `select`")
        cells = samples[column] if column in samples else samples.index.to_series()
        yield cells, levels if isinstance(levels, list) else [levels]


def _lay_over(samples: pd.DataFrame, own: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Add the user's columns. Where GEO has the same column, the user's cells win."""
    from_geo = {fold(column): column for column in samples.columns}
    columns, notes = dict(samples.items()), []
    for name, cells in own.items():
        column = from_geo.pop(fold(name), str(name))
        before = columns.get(column, pd.Series("", samples.index))
        columns[column] = cells.reindex(samples.index).fillna(before)
        if column in samples and (changed := (columns[column] != before).sum()):
            notes.append(f"The sample sheet replaced {changed:,} of GEO's cells in '{column}'.")
    return pd.DataFrame(columns), notes


def _check_rows(sheet: Path, unlisted: list[str], strays: list[str]) -> list[str]:
    if unlisted:
        remedy = (
            f"Its rows for {name_some(strays)} match no sample. Make the names agree."
            if strays
            else "Add their rows (with an empty group, they go untested), or use `select`."
        )
        raise InputError(f"{sheet.name} has no row for {name_some(unlisted)}. {remedy}")
    if strays:
        return [
            f"Ignored {len(strays):,} rows of {sheet.name} that match no sample: "
            f"{name_some(strays)}."
        ]
    return []
