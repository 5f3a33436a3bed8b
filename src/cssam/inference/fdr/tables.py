"""Lay out the result tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cssam.core.lists import FDR_LEVELS
from cssam.core.notes import Note
from cssam.core.result import Result
from cssam.inference.design.build import Design
from cssam.inference.fdr.cautions import relabelling_notes
from cssam.inference.fdr.evidence import Evidence, list_evidence
from cssam.inference.fdr.rates import false_discovery_rates
from cssam.inference.permute.experiment import Experiment, Trial
from cssam.inference.permute.tally import Tally
from cssam.inference.sets.members import GeneSets
from cssam.inference.sets.table import set_rows
from cssam.methods.gene_test import Fdr

_CURVE_POINTS = 150
_PRECISION = ["contrast", "cell_type", "mean_proportion", "standard_error", "inflation"]


@dataclass(frozen=True)
class Prepared:
    """An experiment, with what the tables need of the data that it was made from."""

    experiment: Experiment
    symbols: pd.Series
    """By tested feature."""
    precision: list[tuple[Any, ...]]
    notes: tuple[Note, ...]
    sets: GeneSets | None
    places: pd.DataFrame | None = None


def build_result(design: Design, finished: Iterator[tuple[Prepared, Sequence[Tally]]]) -> Result:
    genes: list[pd.DataFrame] = []
    summary, curves, precision, notes = [], [], [], list(design.notes)
    contrasts, sets = len(design.contrasts), []
    for prepared, tallies in finished:
        experiment, layout = prepared.experiment, prepared.experiment.layout
        evidence = list_evidence(experiment, tallies)
        own = [*prepared.notes, *(note for each in experiment.trials for note in each.test.notes)]
        notes += [note.about(layout.name) for note in own] if contrasts > 1 else own
        notes += relabelling_notes(experiment, tallies)
        precision += prepared.precision
        for trial, tally in zip(experiment.trials, tallies, strict=True):
            measured = false_discovery_rates(trial, tally, experiment.exhaustive)
            refined = [trial.test.refine(rates) for rates in measured]
            columns = _gene_columns(trial, *refined[0])
            genes += _gene_rows(layout.name, trial, prepared, columns)
            if prepared.sets:
                sets += set_rows(layout.name, trial, tally, prepared.sets, columns["statistic"])
            sizes = {
                "features": len(prepared.symbols),
                "permutations": np.count_nonzero(tally.weights) * trial.test.relabelled,
                "proportions": design.proportions,
                "family": str(layout.family),
            }
            for row, direction, rates in _ranked_rates(trial, [each for each, _ in refined]):
                names = {
                    "contrast": layout.name,
                    "test": trial.name,
                    "cell_type": trial.test.lists[row].cell_type,
                    "direction": direction,
                }
                p = evidence.get((trial.name, row, direction), Evidence(np.nan, np.nan))
                summary.append(names | _summarize(rates, p, contrasts) | sizes)
                curves.append(pd.DataFrame(names | _curve(rates)))
    return Result(
        genes=pd.concat(genes, ignore_index=True).assign(proportions=design.proportions),
        summary=pd.DataFrame(summary),
        composition=design.composition.assign(proportions=design.proportions),
        curves=pd.concat(curves, ignore_index=True),
        precision=pd.DataFrame(precision, columns=_PRECISION),
        groups=design.groups,
        notes=tuple(dict.fromkeys(notes)),
        sets=pd.concat(sets, ignore_index=True) if sets else pd.DataFrame(),
    )


def _gene_columns(trial: Trial, fdr: Fdr, added: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    described = dict(trial.test.describe())
    return {
        "reference": described.pop("reference"),
        "case": described.pop("case"),
        "statistic": trial.observed,
        "fdr": fdr.both,
        "fdr_up": fdr.up,
        "fdr_down": fdr.down,
        **described,
        **added,
    }


def _gene_rows(
    contrast: str, trial: Trial, prepared: Prepared, columns: dict[str, np.ndarray]
) -> Iterator[pd.DataFrame]:
    identities = {"feature": prepared.symbols.index.array, "symbol": prepared.symbols.array}
    if prepared.places is not None:
        identities |= {name: cells.array for name, cells in prepared.places.items()}
    for row, gene_list in enumerate(trial.test.lists):
        if gene_list.in_gene_table:
            names = {"contrast": contrast, "test": trial.name, "cell_type": gene_list.cell_type}
            values = {name: _column(lists[row]) for name, lists in columns.items()}
            yield pd.DataFrame(names | identities | values, copy=False)


def _column(values: np.ndarray) -> Any:
    """In a type that can be missing, as it will be in other tests' rows."""
    return (
        values
        if values.dtype.kind in "fi"
        else pd.array(values, dtype="boolean" if values.dtype == bool else "str")
    )


def _ranked_rates(trial: Trial, bounds: list[Fdr]) -> Iterator[tuple[int, str, np.ndarray]]:
    """Per list and direction, its genes' FDRs in rising order: estimate, low and high."""
    for row, (gene_list, observed) in enumerate(zip(trial.test.lists, trial.observed, strict=True)):
        sides = {"both": slice(None), "up": observed > 0, "down": observed < 0}
        for direction in sides if gene_list.two_sided else ["both"]:
            rates = [getattr(bound, direction)[row][sides[direction]] for bound in bounds]
            yield row, direction, np.sort(np.nan_to_num(rates, nan=1.0), axis=1)


def _summarize(rates: np.ndarray, evidence: Evidence, contrasts: int) -> dict[str, float]:
    counts = {level: (rates <= level).sum(axis=1) for level in FDR_LEVELS}
    return {
        "min_fdr": rates[0].min(initial=1),
        **{f"genes_at_{level}": count[0] for level, count in counts.items()},
        "p": evidence.p,
        # Contrasts are relabelled apart, so Bonferroni's bound joins them.
        "p_study_wide": np.minimum(evidence.p_study_wide * contrasts, 1),
        **{
            f"genes_at_{level}_{end}": count[bound]
            for level, count in counts.items()
            for end, bound in (("low", 2), ("high", 1))
        },
    }


def _curve(rates: np.ndarray) -> dict[str, np.ndarray]:
    longest = rates.shape[1]
    lengths = np.unique(np.geomspace(1, max(longest, 1), _CURVE_POINTS).round().astype(int))
    lengths = lengths[lengths <= longest]
    estimate, low, high = rates[:, lengths - 1]
    return {"genes": lengths, "fdr": estimate, "fdr_low": low, "fdr_high": high}
