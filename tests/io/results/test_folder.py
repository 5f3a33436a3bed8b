import csv

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from cssam.core.dataset import Dataset, Proportions
from cssam.io.results import folder
from cssam.io.results.tsv import read_tsv, write_tsv
from tests.simulated import simulate

cells = st.text("ab7=+-@'\"\t\n ., é", max_size=5) | st.sampled_from(["NA", "007", "SEPT2", "-1"])


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=5))
def test_text_survives_and_is_never_a_formula(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "text.tsv"
    table = pd.DataFrame(rows, columns=["sample", "=heading"]).assign(last="x")
    write_tsv(table, path)
    assert_frame_equal(read_tsv(path), table)
    with path.open(newline="", encoding="utf-8") as file:
        written = [cell for row in csv.reader(file, delimiter="\t") for cell in row]
    signed = [cell for cell in written if cell.startswith(tuple("+-=@"))]
    assert all(cell[0] in "+-" and set(cell[1:]) <= set("0123456789.,") for cell in signed)


def test_what_is_written_is_read_back_exactly(tmp_path):
    study = simulate()
    result = study.analyze(contrasts={"007": {"case": "case"}})
    symbols = pd.Series("NA", study.expression.index)
    dataset = Dataset(
        study.expression, study.groups.to_frame("sample"), symbols, 2**study.expression
    )
    folder.write_dataset(tmp_path, dataset)
    folder.write_proportions(tmp_path, Proportions(study.proportions, True, ("g1",)))
    folder.write_result(tmp_path, result)

    read, proportions = folder.read_dataset(tmp_path), folder.read_proportions(tmp_path)
    pairs = [
        (getattr(read, name), getattr(dataset, name))
        for name in ("expression", "unlogged", "samples")
    ]
    pairs.append((proportions.fractions, study.proportions))
    again = folder.read_result(tmp_path)
    pairs += [
        (getattr(again, name), table)
        for name, table in vars(result).items()
        if isinstance(table, pd.DataFrame)
    ]
    for ours, theirs in pairs:
        assert_frame_equal(ours, theirs, check_exact=True, check_names=False)
    assert read.symbols.equals(symbols)
    assert (proportions.estimated, proportions.features_used) == (True, ("g1",))


def test_proportions_with_no_level_are_shown_against_their_mean_and_kept_exactly(tmp_path):
    fractions = simulate().proportions
    profiles = pd.DataFrame(1.5, ["g1", "g2"], fractions.columns)
    folder.write_proportions(tmp_path, Proportions(fractions, profiles=profiles, relative=True))
    shown = pd.read_csv(tmp_path / "proportions.tsv", sep="\t", index_col=0)
    assert list(shown.mean().round(9)) == [1, 1, 1]
    read = folder.read_proportions(tmp_path)
    assert read.relative
    assert_frame_equal(read.fractions, fractions, check_exact=True, check_names=False)
    assert_frame_equal(read.profiles, profiles, check_names=False)
