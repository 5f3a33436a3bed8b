import pytest
from matplotlib.font_manager import findfont, get_font

from cssam.core.simulated import SIMULATED
from cssam.report.figures.style import (
    figure_style,
    fixed_grid,
    panel_grid,
    plain_log_ticks,
    save_figure,
)


@figure_style()
def titled(title):
    figure, (axes,) = panel_grid(1, width=2)
    axes.set_title(title)
    axes.set(xscale="log", xlim=(1, 5000))
    plain_log_ticks(axes.xaxis)
    return figure


def test_dollar_signs_are_text_and_log_ticks_are_plain(tmp_path):
    figure = titled(r"$\notacommand{$")
    save_figure(figure, tmp_path / "dose.0.5", simulated=False)
    assert {path.name for path in tmp_path.iterdir()} == {"dose.0.5.png", "dose.0.5.pdf"}
    assert {"1", "1,000"} <= {tick.get_text() for tick in figure.axes[0].get_xticklabels()}


@pytest.mark.filterwarnings("error")
def test_chinese_gets_a_font_that_has_it_and_no_warning(tmp_path, caplog):
    figure = titled("病人 β")
    save_figure(figure, tmp_path / "a", simulated=False)
    assert caplog.records == []
    [title] = figure.findobj(lambda each: getattr(each, "get_text", str)() == "病人 β")
    if len(families := set(title.get_fontfamily())) == 1:
        pytest.skip("no installed font has Chinese")
    assert any(get_font(findfont(family)).get_char_index(ord("病")) for family in families)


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
