"""Lay out the result tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cssam.core.result import Result
from cssam.inference.design.study import Design
from cssam.inference.fdr.cautions import relabelling_notes
from cssam.inference.fdr.evidence import Evidence, list_evidence
from cssam.inference.fdr.rates import false_discovery_rates
from cssam.inference.permute.experiment import Experiment, Trial
from cssam.inference.permute.tally import Tally
from cssam.methods.comparison import Comparison
from cssam.methods.composition import difference_errors, welch_tests
from cssam.methods.gene_test import Fdr

FDR_LEVELS = (0.05, 0.15, 0.3)

_CURVE_POINTS = 150
_COMPOSITION = ["contrast", "cell_type", "reference", "case", "statistic", "p"]
_PRECISION = ["contrast", "cell_type", "mean_proportion", "standard_error", "inflation"]


def build_result(
    design: Design, experiments: Sequence[Experiment], tallies: Sequence[Tally]
) -> Result:
    genes, summary, curves, notes = [], [], [], list(design.notes)
    for experiment, tally in zip(experiments, tallies, strict=True):
        comparison = experiment.comparison
        evidence = list_evidence(experiment, tally)
        notes += relabelling_notes(experiment, tally)
        features = pd.Index(comparison.features, dtype="str")
        identities = pd.DataFrame(
            {"feature": features, "symbol": design.symbols.reindex(features).fillna("").array}
        )
        for trial in experiment.trials:
            notes += [f"{comparison.name}: {note}" for note in trial.test.notes]
            measured = false_discovery_rates(trial, tally, experiment.exhaustive)
            refined = [trial.test.refine(rates) for rates in measured]
            genes.append(_gene_rows(comparison, trial, identities, *refined[0]))
            permutations = np.count_nonzero(~np.isnan(tally.scores[:, trial.lists.start, 0]))
            for row, direction, rates in _ranked_rates(trial, [each for each, _ in refined]):
                names = {
                    "contrast": comparison.name,
                    "test": trial.name,
                    "cell_type": trial.test.lists[row].cell_type,
                    "direction": direction,
                }
                p = evidence.get((trial.name, row, direction), Evidence(np.nan, np.nan))
                sizes = {
                    "features": len(features),
                    "permutations": permutations if trial.test.relabelled else 0,
                }
                summary.append(names | _summarize(rates, p, len(experiments)) | sizes)
                curves.append(pd.DataFrame(names | _curve(rates)))

    def marked(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(proportions=design.proportions)

    comparisons = [experiment.comparison for experiment in experiments]
    return Result(
        genes=marked(pd.concat(genes, ignore_index=True)),
        summary=marked(pd.DataFrame(summary)),
        composition=marked(_stack([_composition(each) for each in comparisons], _COMPOSITION)),
        curves=pd.concat(curves, ignore_index=True),
        precision=_stack([_precision(experiment) for experiment in experiments], _PRECISION),
        groups=design.groups,
        notes=tuple(notes),
    )


def _gene_rows(
    comparison: Comparison,
    trial: Trial,
    identities: pd.DataFrame,
    fdr: Fdr,
    added: dict[str, np.ndarray],
) -> pd.DataFrame:
    described = dict(trial.test.describe(comparison.is_case))
    columns = {
        "reference": described.pop("reference"),
        "case": described.pop("case"),
        "statistic": trial.observed,
        "fdr": fdr.both,
        "fdr_up": fdr.up,
        "fdr_down": fdr.down,
        **described,
        **added,
    }
    parts = [
        pd.DataFrame(
            {
                "contrast": comparison.name,
                "test": trial.name,
                "cell_type": gene_list.cell_type,
                **identities,
                **{name: _column(values[row]) for name, values in columns.items()},
            },
            copy=False,
        )
        for row, gene_list in enumerate(trial.test.lists)
        if gene_list.in_gene_table
    ]
    return pd.concat(parts, ignore_index=True)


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


def _composition(comparison: Comparison) -> pd.DataFrame:
    tests = welch_tests(comparison.proportions, comparison.is_case)
    return pd.DataFrame({"contrast": comparison.name, "cell_type": comparison.cell_types, **tests})


def _precision(experiment: Experiment) -> pd.DataFrame:
    if not any(trial.test.needs_proportions for trial in experiment.trials):
        return pd.DataFrame()
    comparison = experiment.comparison
    errors, whole_tissue = (
        difference_errors(comparison.expression, proportions, comparison.is_case)
        for proportions in (comparison.proportions, np.ones((len(comparison.samples), 1)))
    )
    columns = comparison.proportions.mean(axis=0), errors, errors / whole_tissue
    values = comparison.name, comparison.cell_types, *columns
    return pd.DataFrame(dict(zip(_PRECISION, values, strict=True)))


def _stack(tables: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=columns)
