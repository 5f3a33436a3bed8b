import numpy as np

from cssam.report.charts.normal_scores import contrasts_panel
from cssam.studies.slides.methods import normal_scores_table
from cssam.studies.slides.simulation import simulate_changes


def test_the_called_genes_are_marked_by_their_direction():
    arrays = simulate_changes(np.random.default_rng(0), 5, genes=2000).arrays
    arrays[0, :50] = np.nan
    genes = normal_scores_table(arrays)
    _, up, down = contrasts_panel(genes).marks[:3]
    called = genes[genes["called"]]
    assert len(called) > 5
    assert sorted(up.y) == sorted(called.query("statistic > 0")["difference"])
    assert sorted(down.y) == sorted(called.query("statistic < 0")["difference"])
