import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cssam import InputError
from tests.simulated import simulate

STUDY = simulate()
SAMPLES = STUDY.groups.index


def with_shares(**columns):
    shares = STUDY.proportions.assign(**columns)
    return STUDY._replace(proportions=shares.div(shares.sum(axis=1), axis=0))


def test_inputs_are_matched_by_name_and_percentages_equal_fractions():
    shuffled = STUDY._replace(proportions=STUDY.proportions[::-1] * 100, groups=STUDY.groups[::-1])
    assert_frame_equal(
        shuffled.analyze(reference="CONTROL").genes, STUDY.analyze().genes, rtol=1e-3
    )


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (simulate(controls=3), r"'control' has 3 samples \(s.*common, middling, rare"),
        (simulate(controls=1), "'control' has only the sample s"),
        (with_shares(rare=lambda w: w.middling / 2), "middling, rare are collinear"),
        (with_shares(rare=lambda w: (w.common + w.middling) / 9), "rare is constant"),
        (
            with_shares(rare=lambda w: w.rare * (STUDY.groups == "case")),
            "within 'control', the proportion of rare is always 0",
        ),
        (STUDY._replace(proportions=None), "proportions are needed for cell_type"),
        (STUDY._replace(expression=STUDY.expression[:5]), "Only 5 features"),
    ],
)
def test_a_design_that_cannot_be_fitted_is_refused_by_name(study, message):
    with pytest.raises(InputError, match=message):
        study.analyze()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"reference": "healthy"}, "'healthy' is not one of the groups"),
        ({"reference": None}, "which group is the reference"),
        ({"block": STUDY.groups}, "each side is one block"),
        ({"covariates": STUDY.groups.to_frame("site")}, "tell each sample's side"),
        ({"covariates": pd.DataFrame({"age": [np.nan, *range(17)]}, SAMPLES)}, "missing for s0"),
        ({"covariates": pd.DataFrame({"age": SAMPLES}, SAMPLES)}, "too few to fit"),
        ({"contrasts": {"x": {"case": "case", "reference": "case"}}}, "on both sides"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        STUDY.analyze(**settings)


def test_constant_features_change_nothing_and_gaps_are_counted():
    constant = pd.DataFrame(5.0, [f"flat{j}" for j in range(400)], SAMPLES)
    result = STUDY._replace(expression=pd.concat([constant, STUDY.expression])).analyze()
    assert_frame_equal(result.genes, STUDY.analyze().genes)
    assert "Did not test 400 features that are constant." in result.notes

    gaps = STUDY.expression.copy()
    gaps.iloc[0, :9] = gaps.iloc[1, :2] = np.nan
    result = STUDY._replace(expression=gaps).analyze()
    assert result.genes.feature.nunique() == 299
    assert np.isfinite(result.genes.statistic).all()
    assert any(note.startswith("Filled 2 missing values in 1 feature") for note in result.notes)


def test_a_feature_that_is_constant_within_groups_stays_finite():
    expression = STUDY.expression.copy()
    expression.iloc[0] = (STUDY.groups == "case") + 4.0
    genes = STUDY._replace(expression=expression).analyze().genes
    assert np.isfinite(genes[["statistic", "fdr"]]).all(axis=None)
    assert genes.query("test == 'omnibus'").statistic.argmax() == 0


@pytest.mark.parametrize(
    ("argument", "cells", "effect"),
    [
        ("covariates", np.arange(18) * 1.5 + 20, np.arange(18) - 8.5),
        ("covariates", list("abc" * 6), [1, -2, 1] * 6),
        ("covariates", [1, 2, 4] * 6, [1, -2, 1] * 6),
        ("covariates", [20200107, 20200301, 20210102] * 6, [1, -2, 1] * 6),
        ("block", list("abc" * 6), [1, -2, 1] * 6),
    ],
)
def test_a_declared_effect_is_removed_whole(argument, cells, effect):
    study = simulate(level=30)
    shift = np.outer(np.random.default_rng(0).normal(0, 0.5, 300), effect)
    declared = {argument: pd.Series(cells, SAMPLES, name="trait")}
    shifted = study._replace(expression=study.expression + shift).analyze(**declared)
    assert_frame_equal(shifted.genes, study.analyze(**declared).genes, rtol=1e-3, atol=1e-6)


def test_pairs_are_relabelled_within_each_subject():
    study = simulate(controls=8, cases=8)
    subjects = study.groups.groupby(study.groups).cumcount()
    assert set(study.analyze(block=subjects, permutations="all").summary.permutations) == {2**8}


def test_contrasts_state_their_direction():
    study = simulate(controls=12, cases=12)
    groups = study.groups.mask((study.groups == "case") & (np.arange(24) % 2 == 0), "Severe")
    study = study._replace(groups=groups, expression=study.expression + 5 * (groups == "Severe"))
    assert set(study.analyze().summary.contrast) == {"case vs control", "Severe vs control"}

    contrasts = {
        "ill": {"case": ["case", "severe"]},
        "milder": {"case": "case", "reference": "severe"},
    }
    result = study.analyze(contrasts=contrasts)
    genes = result.genes.query("test == 'whole_tissue'")
    differences = (genes.case - genes.reference).groupby(genes.contrast).mean()
    assert differences["ill"] > 1
    assert differences["milder"] == pytest.approx(-5, abs=0.3)
    assert result.groups.contrast.value_counts().to_dict() == {"ill": 24, "milder": 12}
    assert (result.summary.p_study_wide >= (2 * result.summary.p).clip(upper=1)).all()


def test_the_linear_scale_tests_the_unlogged_values():
    study = simulate(level=8, features=100)
    genes = study.analyze(scale="linear", tests=["whole_tissue"]).genes
    means = (2**study.expression).T.groupby(study.groups).mean()
    np.testing.assert_allclose(genes[["case", "reference"]], means.T)


def test_a_covariate_is_typed_by_its_values_unless_the_user_says():
    def kind(name, values, **settings):
        notes = STUDY.design(samples={name: values}, covariates=[name], **settings).notes
        return next(note.kind for note in notes if note.kind.startswith("covariate"))

    ages, codes = np.arange(18) + 30, [1, 2, 4] * 6
    assert kind("age of donor", ages) == kind("batch", ages) == "covariate_as_number"
    assert kind("age", codes) == "covariate_as_categories"
    assert kind("dose", codes, numbers=["dose"]) == "covariate_as_number"
    assert kind("run", ages // 2 + (ages > 44), categories=["run"]) == "covariate_as_categories"
