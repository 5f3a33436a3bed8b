import pytest

from cssam.core.simulated import SIMULATED
from cssam.report.figures.fdr import set_fdr_axes
from cssam.report.figures.style import figure_style, fixed_grid, panel_grid, save_figure


@figure_style()
def titled(title):
    figure, (axes,) = panel_grid(1, width=2)
    axes.set_title(title)
    set_fdr_axes(axes, 5000)
    return figure


def test_dollar_signs_are_text_and_log_ticks_are_plain(tmp_path):
    figure = titled(r"$\notacommand{$")
    save_figure(figure, tmp_path / "dose.0.5", simulated=False)
    assert {path.name for path in tmp_path.iterdir()} == {"dose.0.5.png", "dose.0.5.pdf"}
    assert {"1", "1,000"} <= {tick.get_text() for tick in figure.axes[0].get_xticklabels()}


@pytest.mark.parametrize("simulated", [True, False])
def test_only_simulated_figures_are_stamped(tmp_path, simulated):
    figure = titled("a")
    save_figure(figure, tmp_path / "a", simulated, formats=["png"])
    assert (SIMULATED in [text.get_text() for text in figure.texts]) == simulated


@pytest.mark.parametrize("panels", [1, 2, 3, 7])
def test_fixed_panels_lie_apart_and_on_the_page(panels):
    boxes = [axes.get_position() for axes in fixed_grid(panels, bottom=0.2)[1]]
    assert len(boxes) == panels
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(box.extents.min() > 0 and box.extents.max() < 1 for box in boxes)
