"""How plots of samples show the group that each belongs to."""

from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cssam.report.figures.style import colours_for

MARKERS = "o^sDv"
"""Shapes as well as colours, for print in grey. Five against seven colours gives 35 pairs."""
MOST_IN_LEGEND = 12


def group_styles(groups: pd.Series) -> dict[str, dict[str, Any]]:
    """Each group's colour and marker, in order of first appearance."""
    return {
        name: {"color": colour, "marker": marker}
        for (name, colour), marker in zip(colours_for(groups).items(), cycle(MARKERS))
    }


def add_group_legend(figure: Figure, groups: pd.Series) -> None:
    styles = group_styles(groups)
    if 1 < len(styles) <= MOST_IN_LEGEND:
        keys = [Line2D([], [], linestyle="", markersize=4, **style) for style in styles.values()]
        labels = [f"{short(name)} ({(groups == name).sum()})" for name in styles]
        figure.legend(keys, labels, loc="outside upper left", ncols=4)


def short(name: str, width: int = 28) -> str:
    """A name on one line, cut in the middle, since names often differ only at their ends."""
    name = " ".join(name.split())
    half = width // 2
    return name if len(name) <= width else f"{name[:half]}…{name[1 - half :]}"
