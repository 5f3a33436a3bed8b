"""Settle which samples a dataset has, and what is known of each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name, fold, one_spelling
from cssam.core.notes import Note
from cssam.core.notes.tables import ABSENT, CELLS_REPLACED, MATCHED, SELECTED, STRAY_ROWS, UNLISTED
from cssam.io.geo.series import SeriesHeader
from cssam.io.geo.series_samples import sample_sheet
from cssam.io.matching import match_samples
from cssam.io.tables.samples import read_samples

Selection = Mapping[str, Any] | None


def series_samples(
    header: SeriesHeader,
    sheet: Path | pd.DataFrame | None,
    select: Selection,
    complete: bool = True,
) -> tuple[pd.DataFrame, list[Note]]:
    """The chosen samples of a series, with GEO's characteristics and the user's columns.

    A `complete` sheet must have a row for each of them.
    """
    samples = sample_sheet(header)
    if sheet is None:
        return select_samples(samples, select)
    own, name = (
        (read_samples(sheet), sheet.name) if isinstance(sheet, Path) else (sheet, "`samples`")
    )
    matches, _ = match_samples(list(own.index), samples)
    samples, replaced = lay_over(samples, own.loc[list(matches)].rename(index=matches))
    samples, notes = select_samples(samples, select)
    listed = set(matches.values())
    unlisted = [sample for sample in samples.index if complete and sample not in listed]
    strays = [row for row in own.index if row not in matches]
    return samples, [
        *own.attrs.get("notes", ()),
        *_check_rows(name, unlisted, strays),
        *replaced,
        *notes,
    ]


def series_columns(
    names: list[str], chosen: pd.DataFrame, header: SeriesHeader, where: str
) -> tuple[pd.DataFrame, list[str], list[Note]]:
    """The chosen samples of a series that have values in `where`, and the column of each."""
    matches, key = match_to_series(names, chosen, header)
    column_of = {sample: name for name, sample in matches.items()}
    absent = [sample for sample in chosen.index if sample not in column_of]
    strays = [name for name in names if name not in matches]
    # A column that names no sample may be an absent one under another name; a GSM cannot.
    unknown = [name for name in strays if not re.search(r"GSM\d", name)]
    if absent and (unknown or len(absent) == len(chosen)):
        raise InputError(
            f"The columns of {where} ({name_some(strays or names)}) do not name the samples "
            f"{name_some(absent)}. Add a column to the sample sheet with each sample's name "
            "there, or leave those samples out with `select`."
        )
    notes = [MATCHED(file=where, column=key)] if key else []
    if absent:
        notes.append(ABSENT(names=absent, file=where))
    if strays:
        notes.append(UNLISTED(names=strays, file="the series"))
    samples = chosen.drop(index=absent)
    return samples, [column_of[sample] for sample in samples.index], notes


def match_to_series(
    names: Sequence[str], chosen: pd.DataFrame, header: SeriesHeader
) -> tuple[dict[str, str], str | None]:
    everyone = sample_sheet(header)
    # The user's sheet may name the table's columns, or correct GEO's titles.
    known = chosen.reindex(everyone.index).fillna(everyone).fillna("")
    matches = (match_samples(names, samples) for samples in (known, everyone))
    return max(matches, key=lambda match: len(match[0]))


def own_samples(
    described: pd.DataFrame,
    features: pd.Index,
    sheet: pd.DataFrame | None,
    sheet_name: str,
    select: Selection,
) -> tuple[pd.DataFrame, list[str], list[Note]]:
    """The chosen rows of the user's sheet, and the name in the data of each.

    `described` has a row for each name in the data, with whatever the data says of it.
    """
    names = list(described.index)
    if sheet is None:
        samples, notes = select_samples(described.rename_axis("sample"), select)
        return samples, list(samples.index), notes
    matches, column = match_samples(names, sheet)
    name_of = {sample: name for name, sample in matches.items()}
    unlisted = [name for name in names if name not in matches]
    strays = [row for row in sheet.index if row not in name_of]
    if not matches and sheet.index.isin(features).mean() > 0.5:
        raise InputError(
            f"The samples of {sheet_name} are the rows of the expression table. Transpose that "
            "table: it needs a row per feature and a column per sample."
        )
    # If every row has its column, the others describe the genes, or are not chosen. But one that
    # is named as the samples are was probably forgotten.
    patterns = set() if select else set(map(_pattern, matches))
    lacking = unlisted if strays else [name for name in unlisted if _pattern(name) in patterns]
    notes = [*sheet.attrs.get("notes", ()), *_check_rows(sheet_name, lacking, strays)]
    if unlisted:
        notes.append(UNLISTED(names=unlisted, file=sheet_name))
    if column:
        notes.append(MATCHED(file="the data", column=column))
    own = described.loc[list(matches)].rename(index=matches).rename_axis("sample")
    samples, replaced = lay_over(own, sheet.loc[list(name_of)])
    samples, selected = select_samples(samples, select)
    return samples, [name_of[sample] for sample in samples.index], notes + replaced + selected


def _pattern(name: str) -> str:
    return re.sub(r"\d+|(?<![a-z])[a-z](?![a-z])|[-+]", "#", name.lower())


def select_samples(samples: pd.DataFrame, select: Selection) -> tuple[pd.DataFrame, list[Note]]:
    """The samples that have one of the wanted levels in every column named."""
    if not select:
        return samples, []
    for cells, levels in _conditions(samples, select):
        for level in levels:
            find_name(level, cells.unique(), f"levels of '{cells.name}'")
    chosen, columns = meets(samples, select), name_some(select)
    if not chosen.any():
        raise InputError(f"No sample meets all the conditions in `select` ({columns}).")
    return samples[chosen], [SELECTED(chosen=chosen.sum(), total=len(chosen), columns=columns)]


def meets(samples: pd.DataFrame, select: Mapping[str, Any]) -> pd.Series:
    chosen = pd.Series(True, samples.index)
    for cells, levels in _conditions(samples, select):
        present, wanted = set(cells), set(map(str, levels))
        # A level that stands in the data as typed means itself alone: aa is not AA.
        loosely = [fold(level) for level in wanted - present]
        chosen &= cells.isin(wanted) | cells.map(fold).isin(loosely)
    return chosen


def _conditions(
    samples: pd.DataFrame, select: Mapping[str, Any]
) -> Iterator[tuple[pd.Series, list[str]]]:
    for wanted, levels in select.items():
        column = find_name(wanted, [*samples.columns, "sample"], "sample columns in `select`")
        cells = samples[column] if column in samples else samples.index.to_series()
        yield (
            one_spelling(cells) if column in samples else cells,
            levels if isinstance(levels, list) else [levels],
        )


def lay_over(samples: pd.DataFrame, own: pd.DataFrame) -> tuple[pd.DataFrame, list[Note]]:
    """Add the user's columns. Where the data has the same column, the user's cells win."""
    given = {fold(column): column for column in samples.columns}
    columns, notes = dict(samples.items()), []
    for name, cells in own.items():
        column = given.pop(fold(name), str(name))
        before = columns.get(column, pd.Series("", samples.index))
        columns[column] = cells.reindex(samples.index).fillna(before)
        if column in samples and (changed := (columns[column] != before).sum()):
            notes.append(CELLS_REPLACED(count=changed, column=column))
    return pd.DataFrame(columns, samples.index), notes


def _check_rows(sheet: str, unlisted: list[str], strays: list[str]) -> list[Note]:
    if unlisted:
        remedy = (
            f"Its rows for {name_some(strays)} match no sample. Make the names agree."
            if strays
            else "Add their rows (with an empty group, they go untested), or use `select`."
        )
        raise InputError(f"{sheet} has no row for {name_some(unlisted)}. {remedy}")
    return [STRAY_ROWS(names=strays, file=sheet)] if strays else []
