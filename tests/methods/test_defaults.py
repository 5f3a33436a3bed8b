"""Where the default procedure departs from the paper's, because that one would mislead."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import cssam
from tests.simulated import simulate


def calls(result, test, level=0.1):
    genes = result.genes.query("test == @test")
    return (genes.fdr <= level).to_numpy().reshape(-1, genes.feature.nunique())


@pytest.mark.filterwarnings("ignore:Confounded")
def test_the_tissue_has_one_answer_with_or_without_proportions():
    study = simulate(controls=15, cases=15)
    share = study.proportions["common"]
    study = study._replace(groups=(share > share.median()).map({True: "case", False: "control"}))
    given = study.analyze()
    alone = study._replace(proportions=None).analyze(tests=None).genes.drop(columns="proportions")
    assert_frame_equal(given.genes.query("test == 'whole_tissue'")[alone.columns], alone)
    assert calls(given, "whole_tissue").sum() > 50
    assert calls(given, "adjusted").sum() < 5


def test_a_covariate_that_is_a_proportion_is_adjusted_for():
    study, settings = simulate(), {"tests": ["whole_tissue"]}
    covariates = study.proportions[["common"]]
    adjusted = study.analyze(covariates=covariates, **settings).genes.statistic
    alone = study._replace(proportions=None).analyze(covariates=covariates, **settings)
    np.testing.assert_allclose(adjusted, alone.genes.statistic)
    assert (adjusted - study.analyze(**settings).genes.statistic).abs().mean() > 0.1


@pytest.mark.parametrize("brighter", [0, 0.3])
def test_changes_that_go_one_way_leave_the_other_genes_alone(brighter):
    study = simulate(features=2000, controls=50, cases=50, level=8)
    changed, is_case = np.arange(2000) < 400, study.groups == "case"
    shift = (
        np.outer(3 * changed, is_case * study.proportions["middling"]) + brighter * is_case.values
    )
    # No gene follows composition, or a chance difference in it would be a true one in the tissue.
    noise = np.random.default_rng(0).normal(8, 0.25, shift.shape)
    study = study._replace(expression=0 * study.expression + noise + shift)
    result = study.analyze()
    for test in ("whole_tissue", "adjusted", "omnibus", "cell_type"):
        called = calls(result, test)
        assert called[:, changed].any(axis=0).mean() > 0.9
        assert called[:, ~changed].sum() <= 0.13 * called.sum()
    assert calls(study.analyze(as_published=True), "adjusted")[0, ~changed].mean() > 0.2


@pytest.mark.parametrize("noisy_share", [1, 0.3])
def test_cases_that_only_vary_more_are_no_evidence(noisy_share):
    least = []
    for seed in range(8):
        study = simulate(seed, features=1000, controls=30, cases=10)
        spread = 1 + np.outer(np.arange(1000) < 1000 * noisy_share, study.groups == "case")
        noise = np.random.default_rng(seed).normal(8, 0.3 * spread)
        summary = (
            study._replace(expression=0 * study.expression + noise).analyze(tests=None).summary
        )
        least += list(summary.groupby("family").p_study_wide.min())
    assert sum(p <= 0.05 for p in least) <= 2


def test_no_mean_is_made_up():
    study = simulate(controls=30, cases=5)
    expression, cases = study.expression.copy(), study.groups.index[study.groups == "case"]
    expression.loc["g0", cases] = np.nan
    expression.loc["g1", cases] = [9, 10, 11, np.nan, np.nan]
    result = study._replace(expression=expression).analyze(tests=["whole_tissue"])
    genes = result.genes.set_index("feature")
    assert "g0" not in genes.index
    assert "Did not test 1 feature missing in most samples of one side." in result.notes
    assert genes.case["g1"] == pytest.approx(10)


def test_a_negative_value_lifts_the_clipping_of_its_own_gene_only():
    study = simulate(level=1.5)
    expression = study.expression.clip(lower=0.01)
    expression.iloc[0] -= 5
    genes = study._replace(expression=expression).analyze(tests=["cell_type"]).genes
    profiles = genes.set_index("feature")[["reference", "case"]]
    assert profiles.drop("g0").min(axis=None) == 0
    assert profiles.loc["g0"].min(axis=None) < 0


def test_sepsis_shows_in_whole_blood(shared):
    folder = shared / "geo/series/GSE60nnn/GSE60424"
    result = cssam.analyze(
        geo="GSE60424",
        geo_mirror=shared / "geo",
        table=next((folder / "suppl").iterdir()).name,
        select={"celltype": "Whole Blood"},
        group={"column": "diseasestatus"},
        contrasts={"sepsis": {"case": "Sepsis"}},
        permutations="all",
    )
    genes = result.genes.set_index("feature")
    assert (genes.fdr <= 0.05).mean() > 0.5
    assert genes.fdr["ENSG00000204936"] <= 0.01  # CD177
