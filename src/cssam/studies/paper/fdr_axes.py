"""FDR against the number of genes called, as in the paper's Figure 3."""

import pandas as pd
from matplotlib.axes import Axes

from cssam.core.catalogue import FDR_LEVELS
from cssam.report.charts.chart import INK
from cssam.report.figures.style import plain_log_ticks


def draw_fdr_curve(
    axes: Axes,
    curve: pd.DataFrame,
    colour: str = INK,
    label: str | None = None,
    dashed: bool = False,
) -> None:
    """One list's rows of the curves table, with the band of their Monte Carlo error."""
    genes = curve["genes"].to_numpy()
    low, high = curve["fdr_low"].to_numpy(), curve["fdr_high"].to_numpy()
    axes.fill_between(genes, low, high, color=colour, alpha=0.2, linewidth=0)
    axes.plot(
        genes, curve["fdr"].to_numpy(), color=colour, label=label, linestyle="--" if dashed else "-"
    )


def set_fdr_axes(axes: Axes, most_genes: int) -> None:
    """A log axis of genes and an FDR axis from 0 to 1, with a faint line at each level."""
    axes.set_xscale("log")
    axes.set_xlim(1, max(most_genes, 10))
    plain_log_ticks(axes.xaxis)
    axes.set_ylim(0, 1.03)
    axes.set_xlabel("Number of genes called")
    axes.set_ylabel("False discovery rate")
    for level in FDR_LEVELS:
        axes.axhline(level, color="#CCCCCC", linewidth=0.5, linestyle=(0, (3, 2)), zorder=0)
