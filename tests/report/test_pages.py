import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cssam.core.dataset import Proportions
from cssam.io.results.tsv import write_tsv
from cssam.report.cautions import find_cautions
from cssam.report.dataset import write_dataset_report
from cssam.report.figures.style import save_figure
from cssam.report.methods import methods_paragraph, notes_by_stage
from cssam.report.page import Pictures
from cssam.report.run import read_run
from cssam.studies.paper.captions import CAPTIONS
from cssam.studies.paper.page import write_paper_report
from cssam.studies.validate.outputs import write_validation
from tests.report.runs import run_stages, simulate

GROUP = {"column": "state", "reference": "a"}


def page_of(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def run_of(folder, dataset, proportions, **given):
    settings = run_stages(folder, dataset, proportions, group=GROUP, tests=["cell_type"], **given)
    return read_run(folder, "name", settings)


def test_the_page_records_its_inputs_but_not_where_they_are(study):
    page = page_of(study)
    assert hashlib.sha256(b"The values.\n").hexdigest() in page
    assert "expression: values.tsv" in page
    assert "<li>Dropped 3 empty rows.</li>" in page
    assert "We dropped 3 empty rows." in page
    assert "<strong>Simulated data.</strong>" in page
    assert str(study) not in page
    assert "private place" not in page


def test_each_figure_is_a_file(study):
    stems = ["composition", "distributions", "fdr_1", "fdr_2", "similarity"]
    expected = {f"{stem}.png" for stem in stems} | {"fdr_1.pdf", "fdr_2.pdf"}
    assert {path.name for path in (study / "figures").iterdir()} == expected


def test_figures_past_the_budget_are_named_instead_of_embedded(study):
    room = len(Pictures(study).embed("figures/fdr_1.png").source)
    pictures = Pictures(study, room + 1)
    assert pictures.embed("figures/fdr_1.png").source.startswith("data:image/png")
    assert pictures.embed("figures/fdr_2.png").source == ""


def test_a_sound_design_has_no_cautions_and_a_true_methods_paragraph(tmp_path):
    dataset, proportions = simulate(["a"] * 10 + ["b"] * 12)
    dataset.samples["batch"] = ["x", "y"] * 11
    run = run_of(tmp_path, dataset, proportions, covariates=["batch"])
    assert list(find_cautions(run)) == []
    paragraph = methods_paragraph(run)
    for fact in ("b (n = 12) with a (n = 10)", "1,000 relabellings", "matched", "batch", "6 lists"):
        assert fact in paragraph
    assert "matched" not in methods_paragraph(
        replace(run, settings={**run.settings, "relabel": "free"})
    )


def test_a_note_that_every_contrast_makes_is_given_once(tmp_path):
    run = run_of(tmp_path, *simulate(["a", "b", "c"] * 6), top_variable=100)
    assert notes_by_stage(run)["Analysis"] == [
        "Tested the 100 features of highest standard deviation.",
        "Ran all 924 possible relabellings.",
    ]


def test_confounding_estimates_and_outliers_are_cautions(tmp_path):
    dataset, _ = simulate(["a"] * 10 + ["b"] * 10)
    dataset.expression["s3"] += np.random.default_rng(0).normal(0, 2, 300)
    share = np.r_[np.linspace(0.1, 0.2, 10), np.linspace(0.7, 0.8, 10)]
    fractions = pd.DataFrame({"T": share, "B": 1 - share}, dataset.samples.index)
    cautions = dict(find_cautions(run_of(tmp_path, dataset, Proportions(fractions, True))))
    assert cautions.keys() >= {
        "The groups are confounded",
        "The cell proportions are estimates",
        "The groups differ in cell composition",
    }
    assert cautions["1 sample unlike the rest"].startswith("s3.")


def test_a_design_with_few_relabellings_is_a_caution(tmp_path):
    run = run_of(tmp_path, *simulate(["a"] * 3 + ["b"] * 3), relabel="free")
    assert "Too few samples" in dict(find_cautions(run))


def test_one_sample_gets_its_checks_and_none_of_an_earlier_run(tmp_path):
    for stale in ("figures/fdr_1.png", "summary.tsv"):
        (tmp_path / stale).parent.mkdir(exist_ok=True)
        (tmp_path / stale).write_text("stale")
    write_dataset_report(tmp_path, "alone", run_stages(tmp_path, simulate(["a"])[0], None))
    assert "No groups were compared" in page_of(tmp_path)
    assert "gene-data" not in page_of(tmp_path)
    assert {path.stem for path in (tmp_path / "figures").iterdir()} == {"distributions"}


def test_a_validation_is_shown(tmp_path):
    dataset, proportions = simulate(["a"] * 12)
    proportions.fractions.iloc[:4] = [[1, 0], [1, 0], [0, 1], [0, 1]]
    settings = run_stages(tmp_path, dataset, proportions, validate="pure_samples")
    write_validation(tmp_path, settings)
    write_dataset_report(tmp_path, "mixtures", settings)
    assert "Correlation of deconvolved with pure" in page_of(tmp_path)
    assert page_of(tmp_path).count("<img") == 4


def test_the_papers_page_leads_with_the_claims_that_differ(visit, tmp_path):
    for stem in CAPTIONS:
        save_figure(Figure(figsize=(1, 1)), tmp_path / stem, False, formats=["png"])
    claims = {"claim": ["r", "<b>genes</b>"], "paper": "318", "measured": "0", "rule": "near"}
    table = pd.DataFrame(claims | {"agrees": ["yes", "no"], "interval": ""})
    write_tsv(table, tmp_path / "claims.tsv")
    write_paper_report(tmp_path, True, ["kidney"])
    page = visit(tmp_path)
    assert page.inner_text(".headline").startswith("1 of 2 claims agree")
    assert page.inner_text("td >> nth=0") == "<b>genes</b>"
    assert page.is_visible("text=Simulated data.")
    assert page.locator("img").count() == len(CAPTIONS)
    assert page.get_attribute("#methods a", "href") == "../kidney/report.html"
