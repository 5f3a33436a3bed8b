import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cssam
from cssam.core.errors import InputError
from cssam.studies.slides.methods import normal_scores_table
from cssam.studies.slides.simulation import simulate_changes

CHANGED = 20


def analyze(arrays, is_case=None, proportions=None, options=None, **settings):
    is_case = np.arange(len(arrays)) % 2 == 1 if is_case is None else is_case
    settings = {"tests": ["normal_scores"], "permutations": 200, "threads": 1} | settings
    settings = {"values": "log2", "normalize": "none"} | settings
    options = {"normal_scores": options or {}}
    groups = pd.Series(is_case)
    return cssam.analyze(
        pd.DataFrame(arrays.T), proportions, groups, False, options=options, **settings
    )


def log_arrays(samples, features=1000, seed=0, change=3.0):
    """The first features are higher in every second sample."""
    rng = np.random.default_rng(seed)
    arrays = rng.normal(rng.normal(7, 2, features), 0.3, (samples, features))
    arrays[1::2, :CHANGED] += change
    return arrays


def assert_finds_the_changes(genes, least=CHANGED - 3):
    assert np.isfinite(genes["statistic"]).all()
    assert genes["called"][:CHANGED].sum() >= least
    assert genes["called"][CHANGED:].sum() <= 3


def test_agreement_with_pickgene(shared):
    table = pd.read_csv(shared / "data/two_conditions.tsv", sep="\t", index_col=0)
    pickgene = pd.read_csv(shared / "expected/two_conditions_normal_scores.tsv", sep="\t")
    genes = analyze(table.to_numpy().T).genes
    np.testing.assert_allclose(genes["intensity"], pickgene["intensity"], atol=1e-4)
    assert genes["statistic"].corr(pickgene["statistic"]) > 0.999
    top = table.index[genes["statistic"].abs().nlargest(500).index]
    assert top.str.startswith("changed").sum() >= 337


def test_the_columns_follow_the_slides():
    arrays = simulate_changes(np.random.default_rng(0), 20, genes=2000).arrays
    genes = analyze(arrays, options={"tails": "normal"}).genes
    reference, case = stats.norm.ppf(stats.rankdata(arrays, axis=1) / 2001)
    p = 2 * stats.norm.sf(genes["statistic"].abs())
    expected = {
        "reference": arrays[0],
        "case": arrays[1],
        "intensity": (reference + case) / 2,
        "difference": case - reference,
        "statistic": (case - reference - genes["centre"]) / genes["spread"],
        "p": p,
        "p_sidak": 1 - (1 - p) ** 2000,
        "fdr": stats.false_discovery_control(p),
    }
    assert (arrays < 0).any()
    for column, values in expected.items():
        np.testing.assert_allclose(genes[column], values, atol=1e-9, err_msg=column)
    assert (genes["called"] == (genes["p_sidak"] <= 0.05)).all()
    assert (genes["p"] <= analyze(arrays).genes["p"] + 1e-12).all()


def test_only_ranks_and_names_matter():
    arrays = log_arrays(4)
    scores = analyze(arrays).genes["statistic"].to_numpy()
    distorted = np.exp2(arrays) * np.array([[1], [5], [0.2], [2]]) - 40
    np.testing.assert_allclose(analyze(distorted).genes["statistic"], scores, atol=1e-9)
    swapped = analyze(arrays, np.arange(4) % 2 == 0).genes["statistic"]
    np.testing.assert_allclose(swapped, -scores, atol=1e-9)
    np.testing.assert_allclose(analyze(arrays[:, ::-1]).genes["statistic"], scores[::-1], atol=0.05)


def test_fold_changes_match_the_ratios_and_exist_below_zero():
    arrays = log_arrays(2, 3000)
    linear = np.exp2(arrays) + np.random.default_rng(1).normal(0, 8, arrays.shape)
    linear[:, 0] = -5, 300
    strong = (arrays > 7).all(axis=0) & (arrays < 11).all(axis=0) & (np.arange(3000) > 0)
    for values, scale in ((arrays, "log2"), (linear, "linear")):
        folds = analyze(values, values=scale).genes["fold_change"]
        errors = (np.log2(folds) - (arrays[1] - arrays[0]))[strong]
        assert errors.abs().max() < 0.4
    assert 20 < folds[0] < 300
    assert (np.isfinite(folds) & (folds > 0)).all()


def test_the_correction_stops_false_calls_under_measurement_error():
    rng = np.random.default_rng(0)
    nulls = (simulate_changes(rng, 20, 0, 3000).arrays for _ in range(50))
    tables = [normal_scores_table(arrays, "corrected") for arrays in nulls]
    plain_limit = stats.norm.isf(0.05 / 3000 / 2)
    assert sum(genes["statistic"].abs().max() > plain_limit for genes in tables) >= 5
    assert sum(genes["called"].any() for genes in tables) <= 4


@pytest.mark.parametrize("samples", [2, 4])
def test_genes_of_uneven_noise_are_not_called(samples):
    rng = np.random.default_rng(0)
    noise = 0.2 / np.sqrt(rng.chisquare(3, 20_000) / 3)
    arrays = rng.normal(rng.normal(7, 2, 20_000), noise, (samples, 20_000))
    assert analyze(arrays, options={"tails": "normal"}).genes["called"].sum() > 100
    result = analyze(arrays)
    assert result.genes["called"].sum() <= 1
    assert any("heavy tails" in note for note in result.notes) == (samples == 2)


@pytest.mark.parametrize(
    ("samples", "settings", "source"),
    [
        (2, {}, "p-values"),
        (6, {}, "p-values"),
        (7, {}, "relabelling"),
        (8, {}, "relabelling"),
        (8, {"options": {"significance": "sidak"}}, "p-values"),
        (8, {"block": pd.Series(np.arange(8) // 2)}, "p-values"),
        (14, {"block": pd.Series(np.arange(14) // 2)}, "relabelling"),
    ],
)
def test_significance_comes_from_relabelling_where_replicates_allow(samples, settings, source):
    result = analyze(log_arrays(samples), **settings | {"permutations": "all"})
    assert set(result.genes["significance"]) == {source}
    assert (result.summary["permutations"] > 0).all() == (source == "relabelling")
    assert any("from p-values" in note for note in result.notes) == (source == "p-values")
    assert_finds_the_changes(result.genes, least=14)


@pytest.mark.parametrize("samples", [2, 12])
@pytest.mark.parametrize("features", [100, 300])
def test_few_genes(samples, features):
    arrays = log_arrays(samples, features, change=0)
    arrays[1::2, np.argsort(arrays[0])[features // 3]] += 4
    genes = analyze(arrays).genes
    assert list(np.flatnonzero(genes["called"])) == [np.argsort(arrays[0])[features // 3]]


@pytest.mark.parametrize("samples", [2, 12])
@pytest.mark.parametrize("coarsen", [np.round, lambda values: np.maximum(values, 8)])
def test_heavy_ties_make_no_false_calls_and_leave_changes_on_top(samples, coarsen):
    arrays = log_arrays(samples, 3000)
    arrays[::2, :CHANGED], arrays[1::2, :CHANGED] = 6, np.linspace(11, 15, CHANGED)
    genes = analyze(coarsen(arrays)).genes
    assert set(genes["statistic"].abs().nlargest(CHANGED).index) == set(range(CHANGED))
    assert_finds_the_changes(genes, least=CHANGED if samples > 2 else 0)


@pytest.mark.parametrize("samples", [2, 8])
def test_arrays_that_do_not_differ_call_nothing(samples):
    genes = analyze(np.tile(log_arrays(1), (samples, 1))).genes
    assert np.isfinite(genes["statistic"]).all()
    assert (genes["fdr"] > 0.5).all()
    assert (genes["gross_errors"] == "").all()


def test_a_gene_missing_from_one_group_is_counted_and_not_scored():
    arrays = log_arrays(2)
    arrays[0, -100:] = np.nan
    result = analyze(arrays)
    assert_finds_the_changes(result.genes, least=14)
    untested = result.genes[-100:]
    assert (untested["statistic"] == 0).all()
    assert (untested["fdr"] == 1).all()
    assert untested["p"].isna().all()
    assert any("100 features" in note for note in result.notes)


def test_genes_with_missing_values_score_on_the_same_scale():
    arrays = log_arrays(12, 4000)
    gaps = np.random.default_rng(1).random((12, 2000)) < 0.4
    arrays[:, ::2][gaps] = np.nan
    genes = analyze(arrays).genes
    assert_finds_the_changes(genes)
    steady = genes["statistic"][CHANGED:]
    assert steady[::2].std() == pytest.approx(steady[1::2].std(), rel=0.1)
    assert genes["difference"][:CHANGED:2].mean() == pytest.approx(1.4, rel=0.12)


def test_a_covariate_that_follows_the_groups_is_taken_out():
    arrays = log_arrays(16)
    batch = np.arange(16) % 2
    batch[:4] = 1 - batch[:4]
    arrays[:, -CHANGED:] += 4 * batch[:, None]
    assert analyze(arrays).genes["statistic"][-CHANGED:].median() > 5
    genes = analyze(arrays, covariates=pd.DataFrame({"batch": batch}), permutations=500).genes
    assert genes["statistic"][-CHANGED:].abs().max() < 4
    assert_finds_the_changes(genes)


def test_gross_errors_name_the_sample():
    arrays = log_arrays(8)
    middling = np.argsort(arrays[0])[[400, 500]]
    arrays[5, middling[0]] += 5
    arrays[0, middling[1]] -= 5
    flags = analyze(arrays).genes["gross_errors"]
    assert flags[flags != ""].to_dict() == {middling[0]: "5", middling[1]: "0"}
    # Of two replicates, either could be the wrong one.
    assert analyze(arrays[:4]).genes["gross_errors"][middling[1]] == "0;2"


def mixtures(samples=24):
    """The first genes are background-adjusted to below 0 in the reference's B cells."""
    rng = np.random.default_rng(0)
    shares = pd.DataFrame(rng.dirichlet([2, 2], samples), columns=["A", "B"])
    profiles = np.tile(rng.normal(2, 2, (2, 600)), (samples, 1, 1))
    profiles[:, 1, :CHANGED] = rng.normal(-1.5, 0.2, CHANGED)
    profiles[1::2, 1, :CHANGED] += 2.5
    return rng.normal(np.einsum("sk,skf->sf", shares, profiles), 0.15), shares


def test_each_cell_type_is_scored_on_its_unclipped_profiles():
    arrays, shares = mixtures()
    genes = analyze(arrays, proportions=shares).genes
    lists = {name: rows.reset_index() for name, rows in genes.groupby("cell_type")}
    assert set(lists) == {"all", "A", "B"}
    assert_finds_the_changes(lists["B"])
    assert lists["A"]["called"].sum() <= 1
    profiles = np.array([np.linalg.lstsq(shares[g::2], arrays[g::2])[0][1] for g in (0, 1)])
    np.testing.assert_allclose(lists["B"][["reference", "case"]].T, profiles, atol=1e-9)
    np.testing.assert_allclose(
        lists["B"]["statistic"], analyze(profiles).genes["statistic"], atol=0.1
    )


def test_scores_do_not_depend_on_the_other_tests():
    arrays, shares = mixtures()
    settings = {"covariates": pd.DataFrame({"age": shares["A"] ** 2}), "permutations": 10}
    alone, beside = (
        analyze(
            arrays, proportions=shares, tests=[*others, "normal_scores"], **settings
        ).genes.query("test == 'normal_scores'")["statistic"]
        for others in ([], ["omnibus"])
    )
    np.testing.assert_allclose(alone, beside, atol=1e-9)


def test_groups_too_small_to_deconvolve_keep_the_whole_sample():
    arrays, shares = mixtures(4)
    result = analyze(arrays, proportions=shares)
    assert set(result.genes["cell_type"]) == {"all"}
    assert any("cannot be deconvolved" in note for note in result.notes)


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        (99, {}, "at least 100 features"),
        (200, {"tail": "normal"}, "no key 'tail'"),
        (200, {"tails": "heavy"}, "corrected"),
        (200, {"level": 5}, "level"),
    ],
)
def test_refusals(features, options, message):
    with pytest.raises(InputError, match=message):
        analyze(log_arrays(2, features), options=options)
