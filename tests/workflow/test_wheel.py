"""The demo, from a wheel and far from the checkout."""

import re
import shutil
import sys
import zipfile

import pandas as pd
import pytest

from cssam.shipped import ROOT
from tests.workflow.study import CSSAM, run

FIGURES = ["figure2", "figure3", *(f"figureS{number}" for number in range(1, 9))]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT)
    install(folder)
    demo(folder)
    return folder


def install(folder):
    shutil.rmtree(folder / "site", ignore_errors=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")


def demo(folder, *options):
    return run([*CSSAM, "demo", *options], cwd=folder, PYTHONPATH=str(folder / "site"))


def test_the_demo_draws_every_figure_and_says_that_it_is_simulated(folder):
    paper = folder / "results/paper"
    for name in FIGURES:
        assert (paper / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (paper / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert pd.read_csv(paper / "claims.tsv", sep="\t")["claim"].str.contains("(?i)simulated").all()
    assert "simulated" in (paper / "report.html").read_text().lower()


def test_the_wheel_holds_the_resources_but_no_downloads(folder):
    bundled = {path.name for path in (folder / "site/cssam/bundled/resources").iterdir()}
    assert bundled == {path.name for path in (ROOT / "resources").iterdir() if path.is_file()}


def test_snakemake_makes_its_report(folder):
    demo(folder, "--report", "all.zip")
    names = {name.rpartition("/")[2] for name in zipfile.ZipFile(folder / "all.zip").namelist()}
    assert {"figure3.png", "claims.tsv", "summary.tsv", "top_genes.xlsx"} <= names


def test_results_follow_the_code_and_not_its_dates(folder):
    install(folder)
    assert "Everything is up to date" in demo(folder)
    with (folder / "site/cssam/report/spreadsheet.py").open("a") as source:
        source.write("CHANGED = True\n")
    jobs = set(re.findall(r"^(\w+) +\d+$", demo(folder, "-n"), re.MULTILINE))
    assert "report" in jobs
    assert not jobs & {"fetch", "normalize", "deconvolve", "permute", "merge"}
