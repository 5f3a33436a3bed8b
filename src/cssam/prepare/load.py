"""From a dataset's files to normalised values, samples and symbols."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from cssam.core.dataset import Dataset
from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name, fold
from cssam.core.settings import Study
from cssam.io.geo.platform import read_platform
from cssam.io.geo.series import SeriesHeader, Technology, read_series_header
from cssam.io.geo.series_samples import sample_sheet
from cssam.io.geo.series_values import read_series_values
from cssam.io.matching import match_samples
from cssam.io.selection import meets, own_samples, select_samples, series_samples
from cssam.io.sources import Settings, Sources, reference_settings
from cssam.io.tables.annotation import read_annotation
from cssam.io.tables.expression import read_expression
from cssam.io.tables.in_memory import as_sheet, checked_expression
from cssam.prepare.expression.missing import tidy_missing
from cssam.prepare.expression.values import normalize_values
from cssam.prepare.symbols import find_symbols

SAYS_NORMALIZED = re.compile(r"\b(gc-?|f)?rma\b|robust multi|quantile", re.IGNORECASE)


@dataclass(frozen=True)
class AsRead:
    """The chosen samples' values, before anything is done to them."""

    values: pd.DataFrame
    samples: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    symbols: pd.Series | None = None


def load_dataset(settings: Settings, sources: Sources) -> Dataset:
    header = _header(sources)
    return _finish(_read(settings, sources, header), settings, sources, header)


def dataset_from_memory(
    expression: Any,
    samples: pd.DataFrame | None,
    study: Study,
    symbols: pd.Series | Mapping[Any, str] | None = None,
) -> Dataset:
    """Prepare a DataFrame of features x samples, or an AnnData, as its file would be."""
    values = checked_expression(expression)
    sheet = pd.DataFrame(index=values.columns) if samples is None else as_sheet(samples)
    if len(absent := values.columns.difference(sheet.index, sort=False)):
        raise InputError(f"`samples` has no row for {name_some(absent)}.")
    sheet, notes = select_samples(sheet.loc[values.columns], study.select)
    named = None if symbols is None else pd.Series(symbols).dropna().rename(str).astype("str")
    named = None if named is None else named[~named.index.duplicated()]
    return _finish(AsRead(values[sheet.index], sheet, notes, named), study, Sources(()), None)


def load_reference(settings: Settings, sources: Sources) -> Dataset | None:
    """The sorted cells of `proportions.reference`, normalised among themselves."""
    reference = reference_settings(settings)
    if reference is None:
        return None
    given, sources = settings["proportions"]["reference"], sources.of_reference()
    header = _header(sources)
    # A sheet written for the mixtures need not list the sorted cells.
    read = _read(reference, sources, header, complete_sheet=bool(given.get("samples")))
    column = find_name(given["column"], read.samples.columns, "sample columns in `reference`")
    if not (given.get("geo") or given.get("expression")):
        read = _without_mixtures(read, column, settings.get("select") or {})
    # A gene that only one cell type expresses is the most telling, so the filter must keep it.
    fewest = int(read.samples[column].map(fold).value_counts().min())
    return _finish(read, reference, sources, header, seen_in=fewest)


def _header(sources: Sources) -> SeriesHeader | None:
    matrix = sources.path("series")
    return read_series_header(matrix) if matrix else None


def _read(
    settings: Settings, sources: Sources, header: SeriesHeader | None, complete_sheet: bool = True
) -> AsRead:
    sheet, select = sources.path("samples"), settings.get("select")
    table_path = sources.path("expression") or sources.path("table")
    symbols = None
    if cel := sources.paths("cel"):
        from cssam.prepare.rma import arrays  # late, since few datasets need it

        names, notes = list(arrays.sample_names(cel)), []
    elif table_path:
        table = read_expression(table_path, settings.get("sheet"))
        values, symbols, notes = table.values, table.symbols, list(table.notes)
        names = list(values.columns)
    else:
        values, notes = read_series_values(sources.paths("series")[0]), []
        names = list(values.columns)
    if header:
        samples, chosen = series_samples(header, sheet, select, complete_sheet)
        where = table_path.name if table_path else "the series' files"
        samples, columns, matched = _match_to_series(names, samples, header, where)
        notes += chosen + matched
    else:
        samples, columns, chosen = own_samples(names, None if cel else values.index, sheet, select)
        notes += chosen
    if cel:
        values, steps = arrays.rma_from_files(cel, sources.paths("layout")[0], columns)
        notes += steps
    return AsRead(values[columns].set_axis(list(samples.index), axis=1), samples, notes, symbols)


def _match_to_series(
    names: list[str], chosen: pd.DataFrame, header: SeriesHeader, where: str
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The chosen samples that have values, and the column of each."""
    everyone = sample_sheet(header)
    # The user's sheet may name the table's columns, or correct GEO's titles.
    known = chosen.reindex(everyone.index).fillna(everyone).fillna("")
    matches, key = max(
        (match_samples(names, samples) for samples in (known, everyone)),
        key=lambda match: len(match[0]),
    )
    column_of = {sample: name for name, sample in matches.items()}
    absent = [sample for sample in chosen.index if sample not in column_of]
    strays = [name for name in names if name not in matches]
    # A column that names no sample may be an absent sample under another name.
    if absent and (strays or len(absent) == len(chosen)):
        raise InputError(
            f"The columns of {where} ({name_some(strays or names)}) do not name the samples "
            f"{name_some(absent)}. Add a column to the sample sheet with each sample's name "
            "there, or leave those samples out with `select`."
        )
    notes = [f"Matched the columns of {where} to samples by '{key}'."] if key else []
    if absent:
        notes.append(f"Left out {len(absent):,} samples absent from {where}: {name_some(absent)}.")
    if strays:
        notes.append(f"Left out {len(strays):,} columns that name no sample: {name_some(strays)}.")
    samples = chosen.drop(index=absent)
    return samples, [column_of[sample] for sample in samples.index], notes


def _without_mixtures(read: AsRead, column: str, select: Settings) -> AsRead:
    """Where one source holds both, what the dataset selects is the tissue, not a cell type."""
    on_column = {name: levels for name, levels in select.items() if fold(name) == fold(column)}
    levels = read.samples[column].map(fold)
    is_sorted = ~levels.isin(levels[meets(read.samples, on_column or select)])
    if not is_sorted.any():  # `select` does not tell tissue from cells; the reference's own may
        return read
    return replace(read, values=read.values.loc[:, is_sorted], samples=read.samples[is_sorted])


def _finish(
    read: AsRead,
    settings: Settings,
    sources: Sources,
    header: SeriesHeader | None,
    seen_in: int | None = None,
) -> Dataset:
    if (ids := read.values.index).has_duplicates:
        repeated = name_some(ids[ids.duplicated()].unique())
        raise InputError(f"Several rows of the series matrix have the id {repeated}.")
    values, missing = tidy_missing(read.values)
    notes = [f"Read {len(values):,} features x {read.values.shape[1]:,} samples.", *read.notes]
    notes += missing
    unlogged = None
    if not sources.paths("cel"):
        processing = " ".join(header.distinct("data_processing")) if header else ""
        normalized = normalize_values(
            values,
            settings.get("normalize", "auto"),
            settings.get("values", "auto"),
            header.technology if header else Technology.UNKNOWN,
            said_normalized=bool(SAYS_NORMALIZED.search(processing)),
            seen_in=seen_in,
        )
        values, unlogged = normalized.expression, normalized.unlogged
        notes += normalized.notes
    samples = read.samples.loc[values.columns]
    if "dye (ch1)" in samples and samples["dye (ch1)"].map(fold).nunique() > 1:
        notes.append(
            "The dyes are swapped on some arrays. Ratios were taken as deposited, which GEO asks "
            "to be test over reference; 'dye (ch1)' can be a covariate."
        )
    if header and not any(sources.path(role) for role in ("annotation", "platform", "genes")):
        notes.append(f"No annotation was available for the platform {header.platform}.")
    symbols, named = find_symbols(values.index, _symbol_tables(read, sources, header))
    return Dataset(values, samples, symbols, unlogged, (*notes, *named))


def _symbol_tables(
    read: AsRead, sources: Sources, header: SeriesHeader | None
) -> list[tuple[str, pd.Series]]:
    tables = []
    if path := sources.path("annotation"):
        tables.append((path.name, read_annotation(path)))
    if read.symbols is not None:
        tables.append(("the table's own column", read.symbols))
    if header and (path := sources.path("platform")):
        tables.append((path.name, pd.Series(read_platform(path, header.platform), dtype=str)))
    if path := sources.path("genes"):
        tables.append((path.name, read_annotation(path)))
    return tables
