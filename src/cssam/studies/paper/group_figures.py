"""Figure 3 and Supplementary Figures 5 to 8: two groups of whole-blood samples."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from cssam.core.errors import InputError
from cssam.core.lists import WHOLE_SAMPLE
from cssam.core.result import Result
from cssam.core.settings import Study
from cssam.io.results.folder import read_result
from cssam.io.results.tsv import write_tsv
from cssam.report.charts.chart import DIRECTION_COLOURS
from cssam.report.figures.style import (
    figure_style,
    fixed_grid,
    save_figure,
    title_panels,
)
from cssam.studies.paper.fdr_axes import draw_fdr_curve, set_fdr_axes
from cssam.studies.paper.fewer_features import analyze_fewer_features
from cssam.studies.paper.lists import cell_types_of, rows_of

DIRECTION_NAMES = {"both": "Up or down", "up": "Up", "down": "Down"}
KEY_LINE = 9
"""Points between the lines of a key. It stands above its panel, where no curve can cross it."""


@figure_style()
def write_group_figures(groups: Path, paper: Path, study: Study) -> None:
    """Draw from the results folder of a dataset with two groups. Also writes figureS5.tsv."""
    result = read_result(groups)
    if (contrasts := result.summary["contrast"].nunique()) > 1:
        raise InputError(
            f"The paper's figures compare two groups, but {groups.name} has {contrasts} contrasts. "
            "Name one under `contrasts`."
        )
    fewer = analyze_fewer_features(groups, study)
    write_tsv(pd.concat(each.summary for each in fewer), paper / "figureS5.tsv")
    blood = {"Whole blood": ("whole_tissue", WHOLE_SAMPLE)}
    blood |= {name: ("cell_type", name) for name in cell_types_of(result.summary)}
    adjusted = {"The adjusted test": ("adjusted", WHOLE_SAMPLE)}
    omnibus = {"The omnibus test": ("omnibus", WHOLE_SAMPLE)}
    figures = {
        "figure3": _lists_figure(result, blood, ["both"]),
        "figureS5": _fewer_features_figure(fewer),
        "figureS6": _lists_figure(result, blood, ["up", "down"], strict_fdr=0.05),
        "figureS7": _lists_figure(result, adjusted, ["both", "up", "down"]),
        "figureS8": _lists_figure(result, omnibus, ["both"]),
    }
    for name, figure in figures.items():
        save_figure(figure, paper / name, study.simulated)


def _lists_figure(
    result: Result,
    lists: dict[str, tuple[str, str]],
    directions: list[str],
    strict_fdr: float = 0.15,
) -> Figure:
    """A panel for each title in `lists`, which gives its test and cell type."""
    figure, panels = _titled_panels(result, list(lists), key_lines=len(directions))
    for axes, (test, cell_type) in zip(panels, lists.values(), strict=True):
        for direction in directions:
            summary = rows_of(result.summary, test, cell_type, direction).iloc[0]
            strict, loose = summary[f"genes_at_{strict_fdr}"], summary["genes_at_0.3"]
            name = DIRECTION_NAMES[direction] if len(directions) > 1 else "Genes"
            label = f"{name}: {strict:,} at FDR {strict_fdr}; {loose:,} at 0.3"
            curve = rows_of(result.curves, test, cell_type, direction)
            draw_fdr_curve(axes, curve, DIRECTION_COLOURS[direction], label, direction == "down")
        _finish_panel(axes, int(summary["features"]))
    return figure


def _fewer_features_figure(results: list[Result]) -> Figure:
    title = "Whole blood, by number of features tested"
    figure, (axes,) = _titled_panels(results[0], [title], key_lines=2)
    sizes = [int(result.summary["features"].iloc[0]) for result in results]
    colours = colormaps["viridis"](np.linspace(0, 0.85, len(results)))
    for result, size, colour in zip(results, sizes, colours, strict=True):
        draw_fdr_curve(axes, rows_of(result.curves, "whole_tissue"), to_hex(colour), f"{size:,}")
    _finish_panel(axes, max(sizes), key_columns=3)
    return figure


def _titled_panels(result: Result, titles: list[str], key_lines: int) -> tuple[Figure, list[Axes]]:
    pad = 6 + KEY_LINE * key_lines
    figure, panels = fixed_grid(len(titles), top=0.2 + pad / 72, bottom=0.17, height=1.5)
    title_panels(panels, titles, pad=pad)
    first = result.summary.iloc[0]
    footer = f"{first['contrast']}; {first['permutations']:,} relabellings"
    figure.supxlabel(footer, y=0.05 / figure.get_figheight(), fontsize=6)
    return figure, panels


def _finish_panel(axes: Axes, features: int, key_columns: int = 1) -> None:
    set_fdr_axes(axes, features)
    decades = 10 ** np.arange(len(str(features)))
    axes.set_xticks([*decades[decades * 5 <= features], features])
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1.02),
        ncols=key_columns,
        fontsize=6,
        handlelength=1.5,
        handletextpad=0.5,
        borderpad=0,
        borderaxespad=0,
    )
