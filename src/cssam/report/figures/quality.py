"""Plots of how the samples compare. `groups` gives each sample's group, in the order to draw."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cssam.report.figures.groups import add_group_legend, group_styles, short
from cssam.report.figures.style import GREY, INK, colours_for, figure_style, panel_grid
from cssam.report.sample_quality import Quality

MOST_NAMED = 48
"""More samples than this leave no room for their names under an axis."""
MOST_OUTLIERS_NAMED = 8


@figure_style()
def distributions_figure(quality: Quality, groups: pd.Series) -> Figure:
    named = len(groups) <= MOST_NAMED
    figure, (top, bottom) = panel_grid(2, columns=1, row_height=1.9 if named else 1.6)
    _draw_boxes(top, quality.distribution, groups)
    _draw_boxes(bottom, quality.relative, groups)
    top.set(ylabel="Expression (log2)", xticks=[])
    bottom.set_ylabel("Relative log expression")
    bottom.axhline(0, color=GREY, linewidth=0.5, zorder=0)
    if named:
        names = [short(name, 18) for name in groups.index]
        bottom.set_xticks(range(len(groups)), names, rotation=90, size=6)
    else:
        bottom.set(xticks=[], xlabel=f"{len(groups):,} samples")
    add_group_legend(figure, groups)
    return figure


@figure_style()
def similarity_figure(quality: Quality, groups: pd.Series) -> Figure:
    """The principal components, beside each sample's distance from the typical one."""
    figure, (components, distances) = panel_grid(2, row_height=2.8)
    places = pd.DataFrame({0: range(len(groups)), 1: quality.distance[groups.index]})
    farthest = quality.distance[quality.outliers].nlargest(MOST_OUTLIERS_NAMED).index
    for axes, points in ((components, quality.components), (distances, places)):
        for name, style in group_styles(groups).items():
            members = points.loc[groups.index[groups == name]]
            axes.plot(members[0], members[1], linestyle="", markersize=4, alpha=0.85, **style)
        _name_points(axes, points, farthest)
    first, second = quality.explained
    components.set_xlabel(f"Component 1 ({first:.0%} of variance)")
    components.set_ylabel(f"Component 2 ({second:.0%})")
    distances.set(xlabel="Samples", ylabel="Distance from the median sample", xticks=[])
    if quality.can_judge_outliers:
        distances.axhline(quality.limit, color=GREY, linewidth=0.8, linestyle="--")
    distances.set_ylim(0, 1.08 * np.nanmax([quality.limit, quality.distance.max()]))
    add_group_legend(figure, groups)
    return figure


@figure_style()
def composition_figure(fractions: pd.DataFrame, groups: pd.Series) -> Figure:
    """Each cell type's proportion in every sample, by group, with a bar at the group's mean."""
    cell_types = fractions.shape[1]
    columns = min(cell_types, 5)
    figure, panels = panel_grid(cell_types, columns, row_height=1.9)
    styles = group_styles(groups)
    for axes, cell_type in zip(panels, fractions.columns, strict=True):
        for place, (name, style) in enumerate(styles.items()):
            shares = fractions.loc[groups.index[groups == name], cell_type].to_numpy()
            spread = np.linspace(-0.25, 0.25, len(shares) + 2)[1:-1]
            axes.plot(place + spread, shares, linestyle="", alpha=0.75, clip_on=False, **style)
            axes.plot([place - 0.35, place + 0.35], [shares.mean()] * 2, color=INK, linewidth=1)
        axes.set(title=short(cell_type, 100 // columns), xticks=[], xlim=(-0.6, len(styles) - 0.4))
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    add_group_legend(figure, groups)
    return figure


def _draw_boxes(axes: Axes, quantiles: pd.DataFrame, groups: pd.Series) -> None:
    """Box plots as three collections of lines, which costs the same for any number of samples."""
    low, lower, median, upper, high = quantiles.loc[groups.index].to_numpy().T
    places = np.arange(len(groups))
    colours = list(groups.map(colours_for(groups)))
    width = min(320 / len(groups), 14)  # in points, about two thirds of each sample's room
    axes.vlines(places, low, high, colours, linewidth=min(width / 3, 0.7))
    axes.vlines(places, lower, upper, colours, linewidth=width, capstyle="butt")
    axes.plot(places, median, "_", color="white", markersize=width, markeredgewidth=1)
    axes.set_xlim(-0.7, len(groups) - 0.3)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def _name_points(axes: Axes, points: pd.DataFrame, samples: pd.Index) -> None:
    """Each name sits a line lower than the last, so that replicates' names do not collide."""
    middle = (points[0].min() + points[0].max()) / 2
    for line, (sample, (x, y)) in enumerate(points.loc[samples].sort_values(1)[::-1].iterrows()):
        side, gap = ("right", -14) if x > middle else ("left", 14)
        axes.annotate(
            short(str(sample), 18),
            (x, y),
            (gap, -7 * line),
            textcoords="offset points",
            arrowprops={"arrowstyle": "-", "color": GREY, "linewidth": 0.4},
            size=6,
            ha=side,
            va="center",
        )
