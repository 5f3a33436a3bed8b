"""The values of a study's chosen samples, beside their sheet, before anything is done to them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from cssam.core.errors import InputError
from cssam.core.notes import Note
from cssam.core.settings import Study
from cssam.io.geo.series import SeriesHeader
from cssam.io.geo.series_values import read_series_values
from cssam.io.matching import match_samples
from cssam.io.selection import match_to_series, own_samples, series_columns, series_samples
from cssam.io.sources import Sources
from cssam.io.tables.annotated import from_anndata, is_anndata
from cssam.io.tables.expression import from_table, read_expression
from cssam.io.tables.in_memory import as_sheet, as_table
from cssam.io.tables.matrix import Expression
from cssam.io.tables.sample_files import are_sample_files, read_sample_files
from cssam.io.tables.samples import read_samples
from cssam.io.tables.table import without_padding
from cssam.io.tables.transcripts import sum_to_genes

type Picked = tuple[pd.DataFrame, list[str], list[Note]]
"""The chosen samples, the name in the data of each, and notes."""


@dataclass(frozen=True)
class Chosen:
    values: pd.DataFrame
    samples: pd.DataFrame
    notes: list[Note]
    symbols: pd.Series | None = None
    are_counts: bool = False
    undetected: pd.DataFrame | None = None


def from_files(
    study: Study, sources: Sources, header: SeriesHeader | None, complete_sheet: bool = True
) -> Chosen:
    """A `complete_sheet` has to list every sample of a series that is chosen."""
    paths = sources.paths("expression") or sources.paths("table")
    where = paths[0].name if len(paths) == 1 else "the series' files"
    known = _known(sources.path("samples"), study, header, where, complete_sheet)
    if cel := sources.paths("cel"):
        from cssam.prepare.rma import arrays  # late, since few datasets need it

        names = Expression(pd.DataFrame(columns=list(arrays.sample_names(cel))))
        samples, columns, notes = known.pick(names)
        values, steps = arrays.rma_from_files(cel, sources.paths("layout")[0], columns)
        return Chosen(
            values[columns].set_axis(list(samples.index), axis=1), samples, [*notes, *steps]
        )
    # The sheet, or another of the study's tables, may lie in the folder of the samples' files.
    others = {file.path for file in sources.files if file.role not in ("expression", "table")}
    paths = [path for path in paths if path not in others] or paths
    if not paths:
        read = Expression(read_series_values(sources.paths("series")[0]))
    elif are_sample_files(paths):
        read = read_sample_files(paths, known.listed)
    else:
        read = read_expression(paths[0], study.sheet, listed=known.listed)
    return _choose(read, known, study, sources.path("transcripts"))


def from_memory(
    expression: Any,
    samples: pd.DataFrame | None,
    symbols: pd.Series | Mapping[Any, str] | None,
    study: Study,
    sources: Sources,
    header: SeriesHeader | None,
) -> Chosen:
    name = "`expression`"
    sheet = sources.path("samples") if samples is None else _with_ids(samples, expression)
    known = _known(sheet, study, header, name)
    if is_anndata(expression):
        read = from_anndata(expression, name)
    elif isinstance(expression, pd.DataFrame) and not expression.empty:
        read = from_table(without_padding(as_table(expression, name)), known.listed)
    else:
        raise InputError(
            f"{name} should be a DataFrame of features x samples, or an AnnData, with values."
        )
    chosen = _choose(read, known, study, sources.path("transcripts"))
    if symbols is None:
        return chosen
    if isinstance(symbols, pd.DataFrame) and symbols.shape[1] != 1:
        raise InputError(f"`symbols` should be one column, but has {symbols.shape[1]}.")
    named = symbols.iloc[:, 0] if isinstance(symbols, pd.DataFrame) else pd.Series(symbols)
    named = named.dropna().rename(str).astype("str")
    # Annotations often list a feature twice. Its first symbol counts.
    return replace(chosen, symbols=named[~named.index.duplicated()])


@dataclass(frozen=True)
class _OwnSheet:
    cells: pd.DataFrame | None
    name: str
    study: Study

    def listed(self, names: Sequence[str]) -> Collection[str]:
        return () if self.cells is None else match_samples(names, self.cells)[0]

    def pick(self, read: Expression) -> Picked:
        names = pd.DataFrame(index=read.values.columns)
        described = names if read.samples is None else read.samples
        return own_samples(described, read.values.index, self.cells, self.name, self.study.select)


@dataclass(frozen=True)
class _Series:
    header: SeriesHeader
    selected: pd.DataFrame
    notes: list[Note]
    where: str

    def listed(self, names: Sequence[str]) -> Collection[str]:
        return match_to_series(names, self.selected, self.header)[0]

    def pick(self, read: Expression) -> Picked:
        names = list(read.values.columns)
        samples, columns, notes = series_columns(names, self.selected, self.header, self.where)
        return samples, columns, self.notes + notes


def _known(
    sheet: Path | pd.DataFrame | None,
    study: Study,
    header: SeriesHeader | None,
    where: str,
    complete_sheet: bool = True,
) -> _OwnSheet | _Series:
    if header:
        return _Series(header, *series_samples(header, sheet, study.select, complete_sheet), where)
    if isinstance(sheet, Path):
        return _OwnSheet(read_samples(sheet), sheet.name, study)
    return _OwnSheet(sheet, "`samples`", study)


def _with_ids(samples: pd.DataFrame, expression: Any) -> pd.DataFrame:
    """The sheet as text. If pandas has only numbered its rows, its ids are in a column."""
    sheet = as_sheet(samples)
    if not isinstance(samples.index, pd.RangeIndex) or sheet.columns.empty:
        return sheet
    names = expression.obs_names if is_anndata(expression) else getattr(expression, "columns", ())
    matches, column = match_samples(list(map(str, names)), sheet.rename(index="row {}".format))
    return as_sheet(sheet.set_index(column)) if matches and column else sheet


def _choose(
    read: Expression, known: _OwnSheet | _Series, study: Study, transcripts: Path | None
) -> Chosen:
    samples, columns, notes = known.pick(read)
    if columns != list(read.values.columns):
        read = replace(read, values=read.values[columns])
    read = sum_to_genes(read, transcripts, study.values)
    values = read.values.set_axis(list(samples.index), axis=1)
    if (undetected := read.undetected) is not None:
        sample_of = dict(zip(columns, samples.index, strict=True))
        undetected = undetected.filter(columns).rename(columns=sample_of)
    return Chosen(values, samples, [*read.notes, *notes], read.symbols, read.are_counts, undetected)
