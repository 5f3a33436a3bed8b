"""format1/ is a simulated study as release 0.1 left it, less its shards, page and figures."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from cssam.io.results.folder import read_dataset, read_proportions, read_result
from tests.workflow.study import CSSAM, analyze, assert_tables_equal, run


@pytest.fixture
def results(tmp_path):
    shutil.copytree(Path(__file__).with_name("format1"), tmp_path, dirs_exist_ok=True)
    results = tmp_path / "results/blood"
    (results / "figures").mkdir()
    for name in ("report.html", "top_genes.xlsx", "figures/fdr_2.png", "figures/mine.png"):
        (results / name).write_text("old")
    return results


def test_it_opens_whole(results):
    dataset, proportions, result = (
        read(results) for read in (read_dataset, read_proportions, read_result)
    )
    assert dataset.expression.shape == (60, 20)
    assert dataset.notes[0] == "Read 60 features x 20 samples."
    assert (proportions.fractions.shape, proportions.profiles) == ((20, 3), None)
    for name in ("summary", "groups", "precision", "composition"):
        written = pd.read_csv(results / f"{name}.tsv", sep="\t")
        pd.testing.assert_frame_equal(getattr(result, name)[written.columns], written)
    families = dict(zip(result.summary.test, result.summary.family, strict=True))
    assert families == {"whole_tissue": "tissue", "cell_type": "cell types"}
    assert result.groups.groupby("level").value.mean().to_dict() == {"no": 0, "yes": 1}
    assert result.sets.empty


def test_it_reruns_and_only_its_own_files_are_replaced(results, tmp_path):
    run([*CSSAM, "run", "config.yaml"], cwd=tmp_path)
    expected = analyze(60, permutations=100, tests=["whole_tissue", "cell_type"])
    assert_tables_equal(results, expected)
    old = [path.name for path in results.rglob("*.*") if path.read_bytes() == b"old"]
    assert old == ["mine.png"]
