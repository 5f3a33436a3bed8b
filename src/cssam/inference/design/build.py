"""From a study to the comparisons that are tested."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name
from cssam.inference.design.checks import check_adjustment, check_deconvolution, check_replicates
from cssam.inference.design.contrasts import Contrast, find_contrasts
from cssam.inference.design.covariates import (
    encode_blocks,
    encode_covariates,
    nuisance_columns,
    remove_nuisance,
)
from cssam.inference.design.factorial import Term, factorial_terms
from cssam.inference.design.features import choose_features
from cssam.inference.design.study import Design, Study
from cssam.methods.comparison import Comparison
from cssam.methods.registry import DEFAULT_TESTS, TESTS


def build_design(study: Study) -> Design:
    notes: list[str] = []
    planned: list[tuple[Contrast | Term, tuple[str, ...]]] = []
    if study.groups is not None:
        tests = _choose_tests(study)
        contrasts = find_contrasts(study.groups, study.reference, study.contrasts, notes)
        planned += [(contrast, tests) for contrast in contrasts]
    if study.factors:
        samples = list(study.expression.columns)
        blocks = None if study.block is None else encode_blocks(study.block, notes)
        terms, term_notes = factorial_terms(study.factors, samples, blocks)
        notes += term_notes
        planned += [(term, ("normal_scores",)) for term in terms]
    if not planned:
        raise InputError("There is nothing to compare. Give the samples' groups, or factors.")

    contrast_count = sum(isinstance(contrast, Contrast) for contrast, _ in planned)
    comparisons, groups = [], []
    for contrast, tests in planned:
        own: list[str] = []
        comparisons.append(_comparison(study, contrast, contrast_count, tests, own))
        notes += [f"{contrast.name}: {note}" for note in own] if len(planned) > 1 else own
        sides = np.where(contrast.is_case, "case", "reference")
        columns = {"sample": contrast.samples, "group": sides, "label": contrast.labels}
        members = pd.DataFrame({"contrast": contrast.name, **columns})
        groups.append(
            members[contrast.options["compared"]] if isinstance(contrast, Term) else members
        )
    source = "estimated" if study.proportions and study.proportions.estimated else "measured"
    return Design(
        tuple(comparisons),
        pd.concat(groups, ignore_index=True),
        study.symbols,
        source if study.proportions else "none",
        tuple(notes),
    )


def _choose_tests(study: Study) -> tuple[str, ...]:
    def can_run(name: str) -> bool:
        return study.proportions is not None or not TESTS[name].needs_proportions

    if study.tests is None:
        return tuple(filter(can_run, DEFAULT_TESTS))
    tests = tuple(dict.fromkeys(find_name(name, TESTS, "tests") for name in study.tests))
    if not tests:
        raise InputError(f"`tests` is empty. Name some of: {name_some(TESTS)}.")
    if lacking := [name for name in tests if not can_run(name)]:
        raise InputError(
            f"Cell proportions are needed for {name_some(lacking)}. Give `proportions`; for blood, "
            "a config can estimate them with `proportions: {markers: blood}`."
        )
    return tests


def _comparison(
    study: Study,
    contrast: Contrast | Term,
    contrast_count: int,
    tests: Sequence[str],
    notes: list[str],
) -> Comparison:
    samples = list(contrast.samples)
    kinds = [TESTS[name] for name in tests]
    no_columns = pd.DataFrame(index=study.expression.columns)
    covariates = encode_covariates(
        (no_columns if study.covariates is None else study.covariates).loc[samples], notes
    )
    scores_options = {
        **study.options.get("normal_scores", {}),
        "linear": study.unlogged is not None or not study.logged,
        "contrasts": contrast_count,
    }
    if isinstance(contrast, Term):
        fractions, blocks, other_terms = no_columns, contrast.blocks, contrast.nuisance
        scores_options |= contrast.options
    else:
        fractions = study.proportions.fractions if study.proportions else no_columns
        blocks, other_terms = np.zeros(len(samples), np.intp), covariates[:, :0]
        if study.block is not None:
            blocks = encode_blocks(study.block.loc[samples], notes)
    proportions = np.ascontiguousarray(fractions.loc[samples], float)
    cell_types = tuple(fractions.columns)
    fitted = any(kind.needs_replicates for kind in kinds)
    deconvolves = any(kind.needs_proportions for kind in kinds)
    # Cell types that no test fits may be too many for the samples, and then adjust for nothing.
    is_fittable = min(contrast.is_case.sum(), (~contrast.is_case).sum()) > len(cell_types)
    adjusting = proportions if is_fittable else proportions[:, :0]
    if isinstance(contrast, Contrast):
        if fitted:
            check_replicates(contrast)
        if deconvolves:
            check_deconvolution(contrast, proportions, cell_types)
        check_adjustment(contrast, adjusting, covariates, blocks)

    features = study.expression.index
    used = study.proportions.features_used if study.proportions else ()
    given = study.expression[samples].to_numpy(float).T
    unlogged = given if study.unlogged is None else study.unlogged[samples].to_numpy(float).T
    fitted = fitted or adjusting.size > 0
    chosen, values = choose_features(
        given if fitted else unlogged, features.isin(used), study.top_variable, fitted, notes
    )
    logged = study.logged and study.scale == "log2"
    if fitted and study.logged and not logged:
        values = np.exp2(values)
        notes.append("Ran the tests on the linear scale.")
    nuisance = nuisance_columns(adjusting, covariates, blocks)
    return Comparison(
        name=contrast.name,
        tests=tuple(tests),
        samples=contrast.samples,
        features=features.to_numpy(object)[chosen],
        is_case=np.array(contrast.is_case),
        expression=remove_nuisance(values, adjusting, nuisance),
        unlogged=unlogged.take(chosen, 1) if any(kind.needs_unlogged for kind in kinds) else None,
        proportions=proportions,
        cell_types=cell_types,
        covariates=covariates,
        blocks=blocks,
        nuisance=np.hstack([nuisance, other_terms]),
        clip=bool(values.min() >= 0),
        logged=logged,
        options={**study.options, "normal_scores": scores_options},
    )
