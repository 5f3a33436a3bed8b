"""`cssam.analyze` on pandas objects as users hold them."""

import inspect
import re

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import cssam
from cssam.api.arguments import read_arguments
from cssam.core.errors import InputError
from tests.simulated import Simulated, simulate

STUDY = simulate(level=6)


def test_a_table_of_one_column_serves_as_that_column():
    framed = STUDY._replace(groups=STUDY.groups.to_frame("state"))
    assert_frame_equal(framed.analyze().genes, STUDY.analyze().genes)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"groups": STUDY.proportions}, "`groups` should be one column"),
        ({"proportions": STUDY.proportions["rare"]}, "samples x cell types"),
    ],
)
def test_the_wrong_shape_is_named(given, message):
    with pytest.raises(InputError, match=message):
        STUDY._replace(**given).analyze()


@pytest.mark.parametrize(
    "symbols", [{"g1": "CD14"}, pd.Series([None, "CD14", "other"], ["g1", "g1", "g1"])]
)
def test_symbols_may_be_a_dictionary_or_repeat(symbols):
    named = STUDY.analyze(symbols=symbols).genes.query("symbol != '' and symbol != feature")
    assert set(zip(named.feature, named.symbol, strict=True)) == {("g1", "CD14")}


def test_a_sample_with_no_values_is_left_out():
    result = STUDY._replace(expression=STUDY.expression.assign(s3=np.nan)).analyze()
    without = STUDY._replace(expression=STUDY.expression.drop(columns="s3")).analyze()
    assert_frame_equal(result.genes, without.genes)
    assert any("s3" in note and note.level != "step" for note in result.notes)


def test_a_sample_that_the_groups_list_is_one_whatever_its_name():
    names = {"s16": "Mean", "s17": "SD"}
    renamed = Simulated(
        STUDY.expression.rename(columns=names), *(each.rename(index=names) for each in STUDY[1:])
    )
    assert_frame_equal(renamed.analyze().genes, STUDY.analyze().genes)


def test_an_anndata_brings_its_own_samples():
    anndata = pytest.importorskip("anndata")
    obs = STUDY.groups.astype("category").to_frame("state")
    annotated = anndata.AnnData(STUDY.expression.T, obs=obs)
    result = Simulated(annotated, STUDY.proportions, "state").analyze()
    assert_frame_equal(result.genes, STUDY.analyze().genes)


def test_deeper_libraries_of_raw_counts_are_no_difference():
    rng = np.random.default_rng(0)
    depths = np.where(STUDY.groups == "case", 3, 1)
    counts = STUDY.expression * 0 + rng.poisson(np.outer(rng.lognormal(6, 1, 300), depths))
    result = STUDY._replace(expression=counts).analyze(
        tests="whole_tissue", values="auto", normalize="auto"
    )
    assert abs((result.genes.case - result.genes.reference).median()) < 0.05
    assert result.summary["genes_at_0.05"].max() <= 3


def same_genes(first, second):
    assert_frame_equal(first.genes, second.genes)
    assert_frame_equal(first.summary, second.summary)


def test_columns_may_be_handed_over_or_named_or_come_from_files(tmp_path):
    batch = pd.Series([1, 2, 4] * 6, STUDY.groups.index, name="batch")
    samples = pd.concat([STUDY.groups.rename("state"), batch, STUDY.proportions], axis=1)
    expected = STUDY.analyze(covariates=batch[::-1])
    samples.rename_axis("sample").to_csv(tmp_path / "samples.csv")
    STUDY.expression.rename_axis("gene").to_csv(tmp_path / "expression.csv")
    for expression in (STUDY.expression, tmp_path / "expression.csv"):
        for sheet in (samples, str(tmp_path / "samples.csv")):
            named = Simulated(expression, {"columns": list(STUDY.proportions)}, "state")
            same_genes(named.analyze(samples=sheet, covariates="batch"), expected)


def test_proportions_in_memory_take_the_configs_other_keys():
    merged = {"table": STUDY.proportions, "merge": {"others": ["middling", "rare"]}}
    result = STUDY._replace(proportions=merged).analyze()
    assert set(result.composition.cell_type) == {"common", "others"}


@pytest.mark.parametrize(
    ("low", "high"), [(False, True), (0.0, 1.0), (0, 1), (np.False_, np.True_)]
)
def test_levels_need_not_be_text(low, high):
    coded = STUDY._replace(groups=STUDY.groups.map({"control": low, "case": high}))
    expected = STUDY.analyze().genes.statistic
    for sides in ({"reference": low}, {"reference": None, "contrasts": {"a": {"case": high}}}):
        assert coded.analyze(**sides).genes.statistic.equals(expected)


def test_categorical_columns_count_as_categories_unless_told_otherwise(tmp_path):
    samples = pd.DataFrame({"run": [1, 2], "dose": [1, 2], "age": [1, 2]})
    samples = samples.astype({"run": "category", "dose": "category"})
    given = {"expression": STUDY.expression, "samples": samples, "numbers": "dose"}
    lane = pd.Series([1, 2], dtype="category", name="lane")
    study = read_arguments(given | {"covariates": lane}, tmp_path).study
    assert (study.categories, study.numbers) == (["run", "lane"], ["dose"])


def test_a_categoricals_first_level_is_the_reference():
    samples = STUDY.groups.astype(pd.CategoricalDtype(["control", "unused", "case"]))
    quick = {"tests": "whole_tissue", "permutations": 100}
    for design in (
        {"samples": samples.to_frame("state"), "formula": "~ state"},
        {"factors": {"state": samples}},
    ):
        groups = cssam.analyze(STUDY.expression, **design, **quick).groups
        assert set(groups.query("group == 'reference'").level) == {"control"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"permutatons": 5}, "no argument 'permutatons'. Did you mean 'permutations'"),
        ({"options": {"normal_score": {}}}, "Did you mean 'normal_scores'"),
        ({"options": {"normal_scores": {"tail": "normal"}}}, "Did you mean 'tails'"),
        ({"options": {"omnibus": {"tails": "normal"}}}, "omnibus has no options"),
        ({"values": "count"}, "Did you mean 'counts'"),
        ({"formula": "~ age"}, "`formula` and `group` both give the design"),
        ({"geo": "GSE1", "raw": True}, "both give the values"),
        ({"gene_sets": "absent.gmt"}, "absent.gmt does not exist"),
        ({"block": STUDY.groups[1:]}, "`block` has no row for the samples s0"),
        ({"threads": 0}, "`threads` should be"),
    ],
)
def test_a_faulty_argument_is_refused_by_name(settings, message):
    with pytest.raises(InputError, match=message):
        STUDY.analyze(**settings)


def test_the_steps_one_by_one_give_what_analyze_does():
    study = cssam.Study(group={"column": "state", "reference": "control"}, permutations=200)
    sources = cssam.fetch(study)
    dataset = cssam.prepare_expression(
        study, sources, STUDY.expression, STUDY.groups.to_frame("state")
    )
    proportions = cssam.prepare_proportions(study, sources, dataset, STUDY.proportions)
    expected = cssam.analyze(*STUDY, "control", permutations=200)
    same_genes(cssam.compare(study, sources, dataset, proportions), expected)


def test_everything_public_is_listed_and_describes_each_parameter():
    assert {"analyze", "Analysis", "InputError"} <= set(dir(cssam))
    public = [getattr(cssam, name) for name in dir(cssam)]
    public += [each for name, each in vars(cssam.Analysis).items() if not name.startswith("_")]
    for function in filter(inspect.isfunction, public):
        described = re.findall(r"(?m)^\*{0,2}(\w+)(?: :|$)", inspect.getdoc(function))
        assert set(inspect.signature(function).parameters) - {"self"} <= set(described)
        assert "Returns" in described


def test_the_result_reports_plots_and_sums_itself_up(tmp_path):
    states = STUDY.groups.astype("category").to_frame("state")
    result = STUDY._replace(groups="state").analyze(samples=states, symbols={"g1": "CD14"})
    page = result.report(str(tmp_path / "report.html")).read_text()
    assert "case vs control" in page
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    assert result.plot_gene("cd14").axes
    assert result.plot_fdr().axes
    assert "case vs control" in repr(result)
    assert "case vs control" in result._repr_html_()
    with pytest.raises(InputError, match="CD15"):
        result.plot_gene("CD15")
