import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import cssam
from cssam import InputError
from tests.simulated import AS_GIVEN, PAPER_TESTS, simulate

STUDY = simulate(controls=24, cases=24, level=8)
CHANGED = np.arange(300) < 30
SAMPLES = pd.DataFrame(
    {
        "group": STUDY.groups,
        "age": np.random.default_rng(0).uniform(20, 70, 48).round(1),
        "drug": ["placebo", "placebo", "statin", "statin"] * 12,
        "time": ["after", "before"] * 24,
        "subject": [f"p{number // 2}" for number in range(48)],
        "my site": list("abc") * 16,
    }
)


def analyze(shift=0.0, **settings):
    usual = {"samples": SAMPLES, "tests": PAPER_TESTS, "permutations": 200, "threads": 1}
    return cssam.analyze(STUDY.expression + shift, STUDY.proportions, **AS_GIVEN | usual | settings)


def inside(cell_type, term, changes):
    return np.outer(changes, STUDY.proportions[cell_type] * term)


def test_groups_and_covariates_are_short_for_a_formula():
    long = analyze(
        formula="~ age + `my site` + C(group, contr.treatment('control'))", terms="group"
    )
    short = STUDY.analyze(covariates=SAMPLES[["age", "my site"]])
    assert set(long.genes.contrast) == {"group"}
    assert_frame_equal(long.genes.drop(columns="contrast"), short.genes.drop(columns="contrast"))


def test_a_trait_is_found_in_its_cell_type_with_its_effect_per_unit():
    result = analyze(inside("middling", SAMPLES.age, 0.1 * CHANGED), formula="~ age")
    lists = dict(iter(result.genes.groupby(["test", "cell_type"])))
    genes = lists["cell_type", "middling"]
    assert (genes.fdr_up[CHANGED] <= 0.05).all()
    assert (genes.fdr[~CHANGED] <= 0.05).sum() <= 4
    assert (lists["cell_type", "common"].fdr <= 0.05).sum() <= 1
    assert genes.effect[CHANGED].mean() == pytest.approx(0.1, rel=0.1)
    assert list(result.groups.value) == list(SAMPLES.age)
    assert set(result.groups.kind) == {"slope"}


def test_a_numeric_group_with_no_reference_is_a_trait_in_any_unit():
    years = analyze(groups=SAMPLES.age).genes
    months = analyze(formula="~ I(12 * age + 5)").genes
    np.testing.assert_allclose(years.statistic, months.statistic, atol=1e-6)
    np.testing.assert_allclose(years.effect, 12 * months.effect, atol=1e-9)


@pytest.mark.parametrize("block", [None, "subject"])
def test_an_interaction_is_told_from_strong_main_effects(block):
    rng = np.random.default_rng(1)
    drug, time = SAMPLES.drug == "statin", SAMPLES.time == "before"
    shift = inside("common", drug, rng.normal(0, 3, 300)) + inside(
        "rare", time, rng.normal(0, 3, 300)
    )
    if block:
        shift += np.repeat(rng.normal(size=(300, 24)), 2, axis=1)
    shift += inside("common", drug & time, 4 * CHANGED)
    genes = analyze(shift, formula="~ drug * time", terms=["time:drug"], block=block).genes
    assert set(genes.contrast) == {"drug:time"}
    own = genes.query("test == 'cell_type' and cell_type == 'common'")
    assert (own.fdr_up[CHANGED] <= 0.1).mean() > 0.9
    assert (own.fdr[~CHANGED] <= 0.1).sum() <= 8
    assert own.effect[CHANGED].mean() == pytest.approx(4, rel=0.15)


def test_samples_of_one_subject_do_not_pass_for_independent():
    subjects = np.repeat(np.random.default_rng(2).normal(size=(300, 24)), 2, axis=1)
    settings = {"formula": "~ drug", "tests": ["whole_tissue"]}
    assert analyze(subjects, **settings).summary["genes_at_0.15"][0] > 5
    assert analyze(subjects, block="subject", **settings).summary["genes_at_0.15"][0] <= 1
    found = analyze(
        subjects + 4 * np.outer(CHANGED, SAMPLES.drug == "statin"), block="subject", **settings
    )
    assert (found.genes.fdr[CHANGED] <= 0.05).all()


def test_every_term_is_tested_unless_some_are_named():
    summary = analyze(formula="~ log(age) + `my site`", tests=["whole_tissue"]).summary
    assert list(summary.contrast.unique()) == ["log(age)", "my site: b vs a", "my site: c vs a"]


@pytest.mark.parametrize(
    ("formula", "terms", "message"),
    [
        ("~ weight", [], "not one of the sample columns"),
        ("~ age", ["drug"], "no term of the formula. Use any of: age"),
        ("~ my site", [], "between backticks"),
        ("~ drug + (1 | subject)", [], "with `block`"),
        ("y ~ drug", [], "should start with ~"),
        ("~ 1", [], "has no terms"),
        ("~ log(age - 30)", [], "has no value for s"),
        ("~ bs(age, df=3)", [], "a curve"),
        ("~ open('file', 'w')", [], "cannot use"),
        ("~ I(age.__class__)", [], "cannot use"),
    ],
)
def test_refusals(formula, terms, message):
    with pytest.raises(InputError, match=message):
        analyze(formula=formula, terms=terms)
