import os
import shutil

import pytest

from cssam.core.errors import InputError
from cssam.io.results.ledger import Ledger


@pytest.fixture
def ledger(tmp_path):
    """A folder with a table and two figures that cssam wrote."""
    ledger = Ledger(tmp_path / "results")
    write(ledger, "proportions", ["proportions.tsv"])
    write(ledger, "report", ["report.html"], figures=["a.png", "b.png"])
    return ledger


def write(ledger, stage, names, figures=()):
    published = ledger.folder / "steps/published"
    shutil.rmtree(published, ignore_errors=True)
    files = [ledger.folder / name for name in names]
    with ledger.writing(stage, [*files, published]):
        for file in [*files, *(published / "figures" / name for name in figures)]:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("ours")


def visible(ledger):
    files = [*ledger.folder.glob("*.*"), *ledger.folder.glob("figures/*")]
    return {file.name: file.read_text() for file in files}


def test_an_edit_is_refused_but_a_new_date_is_none(ledger):
    table = ledger.folder / "proportions.tsv"
    os.utime(table, (1e9, 1e9))
    ledger.check([table])
    table.write_text("mine")
    with pytest.raises(InputError, match=r"proportions\.tsv was changed after"):
        ledger.check([table])


def test_a_users_file_in_an_outputs_place_is_refused(ledger):
    (ledger.folder / "samples.tsv").write_text("mine")
    with pytest.raises(InputError, match=r"samples\.tsv, which cssam did not write"):
        ledger.check([ledger.folder / "samples.tsv"])


@pytest.mark.parametrize("name", ["proportions.tsv", "samples.tsv", "cache/prepared/a.tsv"])
def test_an_input_may_not_lie_where_a_run_writes(ledger, name):
    ledger.check([ledger.folder / "samples.tsv"], [ledger.folder / "mine.tsv"])
    with pytest.raises(InputError, match="lies where this run writes"):
        ledger.check([ledger.folder / "samples.tsv"], [ledger.folder / name])


def test_only_cssams_own_figures_are_replaced(ledger, capsys):
    for name in ("b.png", "mine.png"):
        (ledger.folder / "figures" / name).write_text("mine")
    write(ledger, "report", [], figures=["b.png", "c.png"])
    figures = {name: text for name, text in visible(ledger).items() if name.endswith("png")}
    assert figures == {"b.png": "mine", "mine.png": "mine", "c.png": "ours"}
    assert "Kept your" in capsys.readouterr().out


def test_a_stage_that_lost_a_file_is_withdrawn_and_kept_aside(ledger):
    (ledger.folder / "figures/a.png").unlink()
    ledger.catch_up()
    assert list(visible(ledger)) == ["proportions.tsv"]
    assert (ledger.folder / "cache/previous/report.html").exists()


def test_what_a_killed_job_left_may_be_replaced(ledger):
    table = ledger.folder / "samples.tsv"
    killed = ledger.writing("normalize", [table])
    killed.__enter__()
    table.write_text("half")
    ledger.check([table])
    ledger.withdraw("normalize")
    assert not table.exists()
