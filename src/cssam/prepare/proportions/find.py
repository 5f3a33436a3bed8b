"""From a dataset's `proportions` settings to its proportions."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cssam.core.dataset import Dataset, Proportions
from cssam.core.errors import name_some
from cssam.prepare.proportions import measured
from cssam.prepare.proportions.blood import from_blood_markers
from cssam.prepare.proportions.markers import from_markers
from cssam.prepare.proportions.regroup import regroup, without
from cssam.prepare.proportions.shares import as_fractions
from cssam.prepare.proportions.signature import from_reference, from_signature

TRACE = 0.001
"""An estimate below this cannot be told from none."""


def find_proportions(
    settings: Mapping[str, Any], dataset: Dataset, reference: Dataset | None = None
) -> Proportions:
    found = _from_source(settings, dataset, reference)
    fractions, notes = regroup(
        found.fractions, settings.get("merge") or {}, settings.get("drop") or []
    )
    fractions = fractions.rename_axis(index="sample", columns=None)
    found = replace(found, fractions=fractions).noting(*notes)
    return _without_unseen(found) if found.estimated else found


def _from_source(
    settings: Mapping[str, Any], dataset: Dataset, reference: Dataset | None
) -> Proportions:
    if settings.get("markers") == "blood":
        return from_blood_markers(dataset)
    if "markers" in settings:
        return from_markers(Path(settings["markers"]), dataset)
    if "signature" in settings:
        return from_signature(Path(settings["signature"]), dataset)
    if "reference" in settings:
        assert reference is not None, "`reference` needs the sorted cells' dataset"
        return from_reference(settings["reference"]["column"], reference, dataset)
    if "columns" in settings:
        shares, notes = measured.from_columns(settings["columns"], dataset.samples)
    elif "table" in settings:
        shares, notes = measured.from_table(Path(settings["table"]), dataset.samples)
    else:
        shares, notes = measured.from_descriptions(settings["parse"], dataset.samples)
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
