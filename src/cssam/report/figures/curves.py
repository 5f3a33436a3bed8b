"""Every FDR curve of one contrast: a row per kind of list, and a column per direction."""

from itertools import cycle
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cssam.methods.gene_test import WHOLE_SAMPLE
from cssam.report.figures.fdr import draw_fdr_curve, set_fdr_axes
from cssam.report.figures.groups import short
from cssam.report.figures.style import PAGE_WIDTH, PALETTE, figure_style

DIRECTIONS = {"both": "Higher or lower", "up": "Higher", "down": "Lower"}
DASHES: tuple[Literal["-", "--", ":"], ...] = ("-", "--", ":")
ROW_HEIGHT = 2.05
MOST_IN_LEGEND = 21


@figure_style()
def curves_figure(curves: pd.DataFrame, titles: dict[str, str]) -> Figure:
    """`curves` is one contrast's rows of the curves table, and `titles` names its tests."""
    whole = curves["cell_type"] == WHOLE_SAMPLE
    tests = curves["test"].map(titles)
    rows = curves.assign(line=np.where(whole, tests, curves["cell_type"])).groupby(
        np.where(whole, "Whole sample", tests + " test"), sort=False
    )
    figure = Figure(figsize=(PAGE_WIDTH, ROW_HEIGHT * rows.ngroups))
    for place, (title, lists) in enumerate(rows):
        # Placed by hand, since a layout engine would take as long as the drawing.
        bottom, height = 1 - (place + 0.81) / rows.ngroups, 0.6 / rows.ngroups
        panels = [figure.add_axes((left, bottom, 0.225, height)) for left in (0.075, 0.325, 0.575)]
        panels[0].text(-0.3, 1.2, str(title), transform=panels[0].transAxes, size=8, weight="bold")
        _draw_row(panels, lists, int(curves["genes"].max()))
    return figure


def _draw_row(panels: list[Axes], lists: pd.DataFrame, most_genes: int) -> None:
    # Once the colours run out, they come round again with dashes.
    looks = [(colour, dashes) for dashes in DASHES for colour in PALETTE]
    styles = dict(zip(lists["line"].unique(), cycle(looks)))
    by_direction = dict(zip(DIRECTIONS, panels, strict=True))
    for (direction, line), curve in lists.groupby(["direction", "line"], sort=False):
        axes, (colour, dashes) = by_direction[str(direction)], styles[line]
        draw_fdr_curve(axes, curve, colour)
        axes.lines[-1].set_linestyle(dashes)
    # A label at the very end of an axis would run into the next panel's first.
    digits = len(str(max(most_genes // 2, 10)))
    powers = range(0, digits, 2 if digits > 4 else 1)
    for direction, axes in by_direction.items():
        set_fdr_axes(axes, most_genes)
        axes.set(xticks=[10**power for power in powers], xlabel="", ylabel="", yticks=[])
        axes.set_title(DIRECTIONS[direction], size=7, pad=3)
    levels = [0, 0.15, 0.3, 0.5, 1]
    panels[0].set_yticks(levels, [str(level) for level in levels])
    panels[0].set_ylabel("False discovery rate")
    panels[1].set_xlabel("Number of genes called", labelpad=2)
    named = list(styles)[:MOST_IN_LEGEND]
    panels[2].legend(
        [Line2D([], [], color=styles[line][0], linestyle=styles[line][1]) for line in named],
        [short(line, 19) for line in named],
        loc="upper left",
        bbox_to_anchor=(1, 1.2 if len(named) > 10 else 1.05),
        fontsize=min(6.5, 95 / len(named)),
        labelspacing=0.25,
    )
