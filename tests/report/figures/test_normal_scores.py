import numpy as np

from cssam.report.figures.normal_scores import normal_score_figure
from cssam.report.figures.style import save_figure
from cssam.studies.slides.methods import normal_scores_table
from cssam.studies.slides.simulation import simulate_changes


def test_the_figure_marks_the_called_genes_and_keeps_names_as_text(tmp_path):
    arrays = simulate_changes(np.random.default_rng(0), 5, genes=2000).arrays
    arrays[0, :50] = np.nan
    genes = normal_scores_table(arrays).assign(contrast=r"$\nonsense$ vs b", cell_type="all")
    figure = normal_score_figure(genes)
    save_figure(figure, tmp_path / "scores", simulated=True, formats=["png"])
    _, up, down = figure.axes[0].lines[:3]
    called = genes[genes["called"]]
    assert len(called) > 5
    assert sorted([*up.get_ydata(), *down.get_ydata()]) == sorted(called["difference"])
    assert figure.get_suptitle() == r"$\nonsense$ vs b, whole sample"
