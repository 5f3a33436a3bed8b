"""From a dataset's `proportions` settings to its proportions."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cssam.core.dataset import Dataset, Proportions
from cssam.core.errors import name_some
from cssam.core.settings import ProportionSource, Study
from cssam.io.sources import Sources
from cssam.prepare.load import load_reference
from cssam.prepare.proportions import measured
from cssam.prepare.proportions.blood import from_blood_markers
from cssam.prepare.proportions.markers import from_markers
from cssam.prepare.proportions.regroup import regroup, without
from cssam.prepare.proportions.shares import as_fractions
from cssam.prepare.proportions.signature import from_reference, from_signature

TRACE = 0.001
"""An estimate below this cannot be told from none."""


def find_proportions(
    study: Study,
    dataset: Dataset,
    sources: Sources | None = None,
    given: Any = None,
    profiles: Any = None,
) -> Proportions:
    """`given` and `profiles` are tables in memory, which stand in for the study's own."""
    source = study.proportions or ProportionSource()
    found = _from_source(study, source, dataset, sources, given)
    fractions, notes = regroup(found.fractions, source.merge, source.drop)
    fractions = fractions.rename_axis(index="sample", columns=None)
    found = replace(found, fractions=fractions).noting(*notes)
    return _without_unseen(found) if found.estimated else found


def _from_source(
    study: Study, source: ProportionSource, dataset: Dataset, sources: Sources | None, given: Any
) -> Proportions:
    if isinstance(given, Proportions):
        return replace(given, fractions=as_fractions(given.fractions.loc[dataset.samples.index]))
    if given is not None:
        return Proportions(
            as_fractions(given.rename(index=str, columns=str).loc[dataset.samples.index])
        )
    if source.markers == "blood":
        return from_blood_markers(dataset)
    if source.markers:
        return from_markers(Path(source.markers), dataset)
    if source.signature:
        return from_signature(Path(source.signature), dataset)
    if source.reference:
        return from_reference(source.reference.column, load_reference(study, sources), dataset)
    if source.columns:
        shares, notes = measured.from_columns(source.columns, dataset.samples)
    elif source.table:
        shares, notes = measured.from_table(Path(source.table), dataset.samples)
    else:
        shares, notes = measured.from_descriptions(source.parse, dataset.samples)
    fractions = as_fractions(shares)
    least, most = (f"{total:.4g}" for total in shares.sum(axis=1).agg(["min", "max"]))
    if least != most:
        notes.append(f"They summed to between {least} and {most}, and were rescaled to 1.")
    return Proportions(fractions, notes=tuple(notes))


def _without_unseen(found: Proportions) -> Proportions:
    """A cell type that is estimated as absent has no expression to deconvolve."""
    is_seen = found.fractions >= TRACE
    if unseen := list(is_seen.columns[~is_seen.any()]):
        found = replace(found, fractions=without(found.fractions, unseen)).noting(
            f"Dropped {len(unseen)} cell type(s) estimated at under {TRACE:.1%} in every sample: "
            f"{name_some(unseen, 30)}."
        )
    if rare := list(is_seen.columns[is_seen.any() & (is_seen.mean() < 0.5)]):
        found = found.noting(
            f"{name_some(rare, 30)}: estimated at under {TRACE:.1%} in most samples, so little "
            "can be learnt of them. Consider `merge` or `drop`."
        )
    return found
