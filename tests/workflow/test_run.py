"""`cssam run`, from a user's tables to the report."""

import os
import shutil
import sys

import pytest

from cssam.shipped import ROOT
from tests.workflow.study import (
    CSSAM,
    analyze,
    assert_tables_equal,
    run,
    settings,
    shard_dates,
    write_config,
    write_study,
)

NO_GROUP = {"expression": "expression.tsv"}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "my study (2)"
    write_study(folder)
    write_config(folder, blood=settings(permutations=250, shards=3), plain=NO_GROUP)
    printed = run([*CSSAM, "run", "config.yaml"], cwd=folder)
    shutil.copytree(folder, folder.with_name("backup"))
    return folder, printed


@pytest.fixture
def study(first_run):
    """The folder as the first run left it."""
    folder, _ = first_run
    yield folder
    shutil.rmtree(folder)
    shutil.copytree(folder.with_name("backup"), folder)


def rerun(folder, *options, succeeds=True):
    return run([*CSSAM, "run", folder / "config.yaml", "-d", folder, *options], succeeds)


def test_the_tables_are_those_of_the_library(study):
    assert len(shard_dates(study / "results/blood")) == 3
    assert_tables_equal(study / "results/blood", analyze(permutations=250, threads=2))


def test_the_terminal_is_short_and_ends_with_the_findings(first_run):
    _, printed = first_run
    assert "blood: 250 relabellings to run in 3 shards" in printed
    assert "jobid" not in printed
    ending = printed[printed.index("\nblood\n") :]
    assert "Monocytes" in ending
    assert "Report: results/blood/report.html" in ending


def test_a_dataset_with_no_group_stops_at_its_quality_report(study):
    names = {path.name for path in (study / "results/plain").iterdir()}
    assert {"expression.parquet", "report.html"} <= names
    assert "genes.parquet" not in names


def test_other_cores_or_shards_rerun_nothing(study):
    write_config(study, blood=settings(permutations=250, shards=5), plain=NO_GROUP)
    printed = rerun(study, "--cores", "1")
    assert "Everything is up to date" in printed
    assert "results/blood/report.html" in printed


def test_more_permutations_reuse_the_finished_shards(study):
    before = shard_dates(study / "results/blood")
    write_config(study, blood=settings(permutations=400))
    printed = rerun(study, "--set-threads", "permute=2")
    assert "150 relabellings to run (250 more are done)" in printed
    assert "normalised" not in printed
    assert before.items() < shard_dates(study / "results/blood").items()
    assert_tables_equal(study / "results/blood", analyze(permutations=400, threads=1))


def test_an_input_replaced_by_an_older_file_is_noticed(study):
    (study / "samples.tsv").write_text((study / "samples.tsv").read_text().replace("yes", "now"))
    os.utime(study / "samples.tsv", (1e9, 1e9))
    assert "blood: read and normalised" in rerun(study, "-n")


def test_adding_and_removing_groups_leaves_the_files_of_the_config(study):
    write_config(study, blood=NO_GROUP, plain=settings(permutations=100))
    printed = rerun(study)
    assert_tables_equal(study / "results/plain", analyze(permutations=100))
    assert (
        "No groups were compared"
        in printed[printed.index("\nblood\n") : printed.index("\nplain\n")]
    )
    left = {path.name for path in (study / "results/blood").iterdir()}
    assert left.isdisjoint({"genes.parquet", "summary.tsv", "top_genes.xlsx", "proportions.tsv"})


def test_a_deleted_table_is_made_again(study):
    (study / "results/blood/top_genes.xlsx").unlink()
    assert "blood: wrote the report" in rerun(study, "-n")


def test_results_are_not_trusted_without_snakemakes_records(study):
    shutil.rmtree(study / ".snakemake")
    write_config(study, blood=settings(permutations=250, seed=7))
    rerun(study)
    assert_tables_equal(study / "results/blood", analyze(permutations=250, seed=7))


def test_a_locked_folder_names_the_remedy(study):
    (study / ".snakemake/locks").mkdir(exist_ok=True)
    (study / ".snakemake/locks/0.output.lock").write_text("results/blood/report.html\n")
    (study / "results/blood/report.html").unlink()
    printed = rerun(study, succeeds=False)
    assert "once with --unlock" in printed
    assert "LockException" not in printed


def test_a_damaged_shard_stops_the_merge_with_its_cause(study):
    shard = min(shard_dates(study / "results/blood"))
    shard.write_bytes(shard.read_bytes()[:1000])
    printed = rerun(study, succeeds=False)
    assert printed.count(f"{shard.name} is damaged. Delete it and run again.") == 1
    assert "Traceback" not in printed
    assert "Report:" not in printed


def test_an_input_in_the_results_folder_is_refused_before_any_work(study):
    (study / "results/new").mkdir()
    sheet = shutil.copyfile(study / "samples.tsv", study / "results/new/samples.tsv")
    write_config(study, new=settings(samples="results/new/samples.tsv"))
    (line,) = rerun(study, succeeds=False).splitlines()
    assert "lies where this run writes its own file" in line
    assert list(sheet.parent.iterdir()) == [sheet]


def test_an_edited_table_is_neither_analysed_nor_lost(study):
    table = study / "results/blood/proportions.tsv"
    table.write_text(edited := table.read_text().replace("0.4", "0.3"))
    assert "proportions.tsv was changed after" in rerun(study, succeeds=False)
    assert table.read_text() == edited


def test_a_failed_rerun_leaves_no_old_report_and_the_next_keeps_a_users_figure(study):
    results = study / "results/blood"
    (results / "figures/mine.png").write_text("mine")
    write_config(study, blood=settings(group={"column": "smoker", "reference": "never"}))
    assert "never" in rerun(study, succeeds=False)
    assert not {"report.html", "summary.tsv"} & {path.name for path in results.iterdir()}
    assert (results / "cache/previous/report.html").exists()

    write_config(study, blood=settings(permutations=250))
    rerun(study)
    assert len(list(results.glob("figures/*.png"))) > 1
    assert (results / "figures/mine.png").read_text() == "mine"
    assert not (results / "cache/previous").exists()


def test_a_folder_that_cannot_be_written_is_one_line(study):
    shutil.rmtree(study / "logs")
    (study / "logs").touch()  # as root can write in any folder
    (line,) = rerun(study, succeeds=False).splitlines()
    assert "Cannot write to" in line


def test_a_mistyped_key_is_one_line(study):
    write_config(study, blood=settings(permutatons=10))
    (line,) = rerun(study, succeeds=False).splitlines()
    assert "no key 'permutatons'. Did you mean 'permutations'?" in line


def test_the_workflow_serves_as_a_module(tmp_path):
    write_study(tmp_path)
    config = {"datasets": {"blood": settings(permutations=200, tests=["cell_type"])}}
    (tmp_path / "Snakefile").write_text(
        f"module cssam:\n"
        f"    snakefile: {str(ROOT / 'workflow/Snakefile')!r}\n"
        f"    config: {config!r}\n"
        f"    prefix: 'cells'\n"
        f"use rule * from cssam as cssam_*\n"
    )
    run([sys.executable, "-m", "snakemake", "-c2", "cells/results/blood/summary.tsv"], cwd=tmp_path)
    assert [path.name for path in (tmp_path / "cells/results").iterdir()] == ["blood"]
    expected = analyze(permutations=200, tests=["cell_type"])
    assert_tables_equal(tmp_path / "cells/results/blood", expected)


def test_plain_snakemake_in_the_checkout_plans_the_paper(tmp_path):
    printed = run([sys.executable, "-m", "snakemake", "-n", "-d", tmp_path], cwd=ROOT)
    assert "kidney: gathered the inputs" in printed
    assert "paper: checked the claims" in printed
