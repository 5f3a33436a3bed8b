"""From a study's files, or its tables in memory, to normalised values, samples and symbols."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from cssam.core.dataset import Dataset
from cssam.core.errors import InputError, name_some
from cssam.core.measurement import Measurement
from cssam.core.names import find_name, fold, one_spelling
from cssam.core.notes.expression import DYE_SWAP, READ
from cssam.core.notes.methylation import BETAS
from cssam.core.settings import Reference, Study
from cssam.io.geo.series import SeriesHeader, Technology, read_series_header
from cssam.io.selection import meets
from cssam.io.sources import Sources, reference_study
from cssam.prepare.expression.chosen import Chosen, from_files, from_memory
from cssam.prepare.expression.missing import tidy_missing
from cssam.prepare.expression.values import normalize_values
from cssam.prepare.methylation import as_betas, sign_of_methylation, without_undetected
from cssam.prepare.symbols import cpg_places, dataset_symbols

SAYS_NORMALIZED = re.compile(r"\b(gc-?|f)?rma\b|robust multi|quantile", re.IGNORECASE)


def load_dataset(study: Study, sources: Sources) -> Dataset:
    header = _header(sources)
    return _prepare(from_files(study, sources, header), study, sources, header)


def dataset_from_memory(
    expression: Any,
    samples: pd.DataFrame | None,
    study: Study,
    symbols: pd.Series | Mapping[Any, str] | None = None,
    sources: Sources | None = None,
) -> Dataset:
    """Prepare a DataFrame of features x samples, or an AnnData, as its file would be."""
    sources = sources or Sources()
    header = _header(sources)
    chosen = from_memory(expression, samples, symbols, study, sources, header)
    return _prepare(chosen, study, sources, header)


def load_reference(study: Study, reference: Reference, sources: Sources) -> Dataset:
    """Sorted cells, normalised among themselves. `sources` are the reference's own."""
    own, header = reference_study(study, reference), _header(sources)
    # A sheet written for the mixtures need not list the sorted cells.
    chosen = from_files(own, sources, header, complete_sheet=bool(reference.samples))
    column = find_name(reference.column, chosen.samples.columns, "sample columns in `reference`")
    if not (reference.geo or reference.expression):
        chosen = _without_mixtures(chosen, column, study.select)
    # A gene that only one cell type expresses is the most telling, so the filter must keep it.
    fewest = int(one_spelling(chosen.samples[column]).value_counts().min())
    return _prepare(chosen, own, sources, header, seen_in=fewest)


def _header(sources: Sources) -> SeriesHeader | None:
    matrix = sources.path("series")
    return read_series_header(matrix) if matrix else None


def _without_mixtures(chosen: Chosen, column: str, select: Mapping[str, Any]) -> Chosen:
    """Where one source holds both, what the dataset selects is the tissue, not a cell type."""
    on_column = {name: levels for name, levels in select.items() if fold(name) == fold(column)}
    levels = one_spelling(chosen.samples[column])
    is_sorted = ~levels.isin(levels[meets(chosen.samples, on_column or select)])
    if not is_sorted.any():  # `select` does not tell tissue from cells; the reference's own may
        return chosen
    values, samples = chosen.values.loc[:, is_sorted], chosen.samples[is_sorted]
    undetected = None if chosen.undetected is None else chosen.undetected.filter(samples.index)
    return replace(chosen, values=values, samples=samples, undetected=undetected)


def _prepare(
    chosen: Chosen,
    study: Study,
    sources: Sources,
    header: SeriesHeader | None,
    seen_in: int | None = None,
) -> Dataset:
    if (ids := chosen.values.index).has_duplicates:
        repeated = name_some(ids[ids.duplicated()].unique())
        raise InputError(f"Several rows of the series matrix have the id {repeated}.")
    notes = [READ(features=len(ids), samples=len(chosen.samples)), *chosen.notes]
    values, technology = chosen.values, header.technology if header else Technology.UNKNOWN
    if sign := sign_of_methylation(values, study, technology):
        values, masked = without_undetected(values, chosen.undetected)
        notes += [BETAS(reason=sign), *masked]
    values, missing = tidy_missing(values)
    notes += missing
    symbols, named = dataset_symbols(values.index, chosen.symbols, sources, header)
    unlogged = places = None
    if sign:
        values, converted = as_betas(values, study)
        notes += converted
        if (cpgs := cpg_places(sources, header)) is not None:
            places = cpgs.drop(columns="gene").reindex(values.index).fillna({"chromosome": ""})
    elif not sources.paths("cel"):
        if chosen.are_counts and study.values == "auto":
            study = study.model_copy(update={"values": "counts"})
        processing = " ".join(header.distinct("data_processing")) if header else ""
        normalized = normalize_values(
            values,
            study,
            technology,
            said_normalized=bool(SAYS_NORMALIZED.search(processing)),
            seen_in=seen_in,
        )
        values, unlogged = normalized.expression, normalized.unlogged
        notes += normalized.notes
    samples = chosen.samples.loc[values.columns]
    if "dye (ch1)" in samples and samples["dye (ch1)"].map(fold).nunique() > 1:
        notes.append(DYE_SWAP())
    is_kept = symbols.index.isin(values.index)
    dropped = None if is_kept.all() else symbols[~is_kept]
    measurement = Measurement.METHYLATION if sign else Measurement.EXPRESSION
    return Dataset(
        values, samples, symbols[is_kept], unlogged, (*notes, *named), dropped, measurement, places
    )
