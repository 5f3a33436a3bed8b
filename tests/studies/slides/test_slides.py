import numpy as np
import pandas as pd
import pytest

from cssam.studies.slides.figures import true_spread, write_slides
from cssam.studies.slides.methods import chen_scores, newton_log_odds, normal_scores_table
from cssam.studies.slides.simulation import simulate_changes, simulate_contamination


def test_the_simulation_follows_the_slides():
    arrays, changed = simulate_changes(np.random.default_rng(0), error_variance=0)
    reference, case = np.log(arrays)
    assert changed.sum() == 500
    assert reference.mean() == pytest.approx(4, abs=0.1)
    assert (case - reference)[~changed].std() == pytest.approx(0.5 * 2**0.5, rel=0.03)
    assert np.abs(case - reference)[changed].mean() == pytest.approx(2.5, abs=0.15)


def test_chens_scores_are_normal_under_their_own_model():
    rng = np.random.default_rng(0)
    arrays = rng.lognormal(4, 2, 20_000) * rng.normal([[1], [3]], [[0.1], [0.3]], (2, 20_000))
    assert np.mean(chen_scores(arrays) > 1.96) == pytest.approx(0.05, abs=0.005)


def test_newtons_odds_are_calibrated_under_their_own_model():
    rng = np.random.default_rng(0)
    changed = rng.random(10_000) < 0.2
    rates = rng.gamma(1.2, 1, (2, 10_000))
    rates[1, ~changed] = rates[0, ~changed]
    chance = 1 / (1 + np.exp(-newton_log_odds(rng.gamma(15, 1 / rates))))
    for chosen in (chance < 0.1, (chance > 0.1) & (chance < 0.9), chance > 0.9):
        assert changed[chosen].mean() == pytest.approx(chance[chosen].mean(), abs=0.03)


@pytest.mark.parametrize("error_variance", [0, 10])
def test_the_spread_is_recovered(error_variance):
    rng = np.random.default_rng(0)
    genes = normal_scores_table(simulate_contamination(rng, error_variance).arrays)
    truth = true_spread(rng, error_variance)
    inner = genes[genes["intensity"].abs() < 2]
    expected = np.interp(inner["intensity"], truth["intensity"], truth["spread"])
    np.testing.assert_allclose(inner["spread"], expected, rtol=0.2)


def test_normal_scores_capture_most_under_measurement_error(tmp_path):
    write_slides(tmp_path, runs=2)
    capture = pd.read_csv(tmp_path / "capture.tsv", sep="\t").query("genes == 500")
    captured = capture.pivot(index="error_variance", columns="method", values="captured")
    assert set(captured.loc[5:].idxmax(axis=1)) == {"Normal scores"}
    assert len(list(tmp_path.glob("*.png"))) == len(list(tmp_path.glob("*.pdf"))) == 3
