"""Draw a chart with matplotlib, as templates/script/chart.js does in the page."""

from itertools import batched
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from cssam.report.charts.chart import GREY, Chart, Look, Mark, Panel, Row
from cssam.report.figures.style import PAGE_WIDTH, figure_style, find_fonts, plain_log_ticks

SHAPES = "o^sD"
DASHES: tuple[Literal["-", "--", ":"], ...] = ("-", "--", ":")
# Inches. Panels are placed by hand, since a layout engine would take as long as the drawing.
LEFT, RIGHT, ABOVE, BELOW, UPRIGHT_NAMES, TEXT_LINE = 0.55, 0.12, 0.24, 0.42, 0.5, 0.17
KEY_LETTERS = 130


@figure_style()
def draw_chart(chart: Chart) -> Figure:
    figure, top = Figure(), 0.08
    width, height = PAGE_WIDTH / chart.columns, 2.1 if chart.columns == 2 else 1.35
    boxes, headings = [], []
    for row in chart.rows:
        headings.append((row, top))
        top += TEXT_LINE * (bool(row.title) + -(-len(row.key) // _key_columns(row)))
        for panels in batched(row.panels, chart.columns, strict=False):
            top += ABOVE + height
            boxes += [(panel, place * width + LEFT, top) for place, panel in enumerate(panels)]
            top += BELOW + UPRIGHT_NAMES * any(panel.x.upright for panel in panels)
    figure.set_size_inches(PAGE_WIDTH, top)
    for row, down in headings:
        _draw_heading(figure, row, down)
    for panel, left, down in boxes:
        box = np.array([left, top - down, width - LEFT - RIGHT, height])
        draw_panel(figure.add_axes(tuple(box / np.tile(figure.get_size_inches(), 2))), panel)
    find_fonts(figure)
    return figure


def draw_panel(axes: Axes, panel: Panel) -> None:
    for mark in panel.marks:
        _draw_mark(axes, mark)
    for height in panel.rules:
        axes.axhline(height, color="#BBBBBB", linewidth=0.5, linestyle=(0, (3, 2)), zorder=0)
    axes.set(title=panel.title, xlabel=panel.x.label, ylabel=panel.y.label)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if panel.x.log:
        axes.set_xscale("log")
        plain_log_ticks(axes.xaxis)
    if panel.x.ticks is not None:
        places, names = [tick[0] for tick in panel.x.ticks], [tick[1] for tick in panel.x.ticks]
        axes.set_xticks(places, names, rotation=90 * panel.x.upright, size=6)
    axes.set_xlim(*panel.x.limits, auto=None)
    axes.set_ylim(*panel.y.limits, auto=None)
    # Each name sits a line lower than the last, so that neighbours' names do not collide.
    for line, (x, y, name) in enumerate(sorted(panel.labels, key=lambda label: -label[1])):
        side, gap = ("right", -12) if x > np.mean(axes.get_xlim()) else ("left", 12)
        leader = {"arrowstyle": "-", "color": GREY, "linewidth": 0.4}
        offset = {"xytext": (gap, -7 * line), "textcoords": "offset points"}
        axes.annotate(name, (x, y), arrowprops=leader, size=6, ha=side, va="center", **offset)  # type: ignore[arg-type]


def _draw_mark(axes: Axes, mark: Mark) -> None:
    known = np.isfinite(mark.x + mark.y)
    x, y, colour = mark.x[known], mark.y[known], mark.look.colour
    low = y if mark.low is None else mark.low[known]
    if mark.kind == "points":
        style = _style(mark.look, "points")
        axes.plot(
            x, y, ms=4 * mark.size, alpha=0.8, clip_on=False, rasterized=len(x) > 2000, **style
        )
    elif mark.kind == "band":
        axes.fill_between(x, low, y, color=colour, alpha=0.2, linewidth=0)
    elif mark.kind == "bars":
        left, right = x - mark.size / 2, x + mark.size / 2
        corners = np.array([[left, low], [left, y], [right, y], [right, low]]).transpose(2, 0, 1)
        axes.add_collection(PolyCollection(list(corners), facecolor=colour, linewidth=0))
    elif len(x):
        if mark.kind == "mean":
            x, y = x.mean() + np.array([-0.35, 0.35]), np.full(2, y.mean())
        elif mark.kind == "fit":
            slope = np.mean((x - x.mean()) * (y - y.mean())) / (x.var() or 1)
            ends = np.array([x.min(), x.max()])
            x, y = ends, y.mean() + slope * (ends - x.mean())
        axes.plot(x, y, linewidth=1.2 * mark.size, **_style(mark.look, "line"))


def _style(look: Look, kind: str) -> dict[str, Any]:
    if kind == "line":
        return {"color": look.colour, "linestyle": DASHES[look.style]}
    return {
        "color": look.colour,
        "linestyle": "",
        "marker": SHAPES[look.style],
        "markeredgewidth": 0,
    }


def _key_columns(row: Row) -> int:
    return max(KEY_LETTERS // (max((len(name) for name, _ in row.key), default=0) + 9), 1)


def _draw_heading(figure: Figure, row: Row, down: float) -> None:
    height = figure.get_figheight()
    if row.title:
        figure.text(0.012, 1 - down / height, row.title, size=8, weight="bold", va="top")
    if row.key:
        figure.legend(
            [Line2D([], [], markersize=4, **_style(look, row.key_kind)) for _, look in row.key],
            [name for name, _ in row.key],
            loc="upper left",
            bbox_to_anchor=(0.005, 1 - (down + TEXT_LINE * bool(row.title)) / height),
            ncols=_key_columns(row),
            borderaxespad=0,
        )
