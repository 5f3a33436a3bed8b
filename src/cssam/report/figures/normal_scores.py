"""The normal scores of one list: the contrast with its bands, the spread, and a Q-Q plot."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from cssam.methods.gene_test import WHOLE_SAMPLE
from cssam.methods.normal_scores.tails import sidak
from cssam.report.figures.groups import short
from cssam.report.figures.style import DIRECTION_COLOURS, GREY, INK, figure_style, panel_grid

INTENSITY = "Mean intensity (normal score)"
CURVE_STEP = 0.02


@figure_style()
def normal_score_figure(genes: pd.DataFrame) -> Figure:
    """From the rows of the gene table for one contrast and cell type."""
    contrast, cell_type, source = genes.iloc[0][["contrast", "cell_type", "significance"]]
    figure, (contrasts, spread, quantiles) = panel_grid(3, row_height=2.5)
    where = "whole sample" if cell_type == WHOLE_SAMPLE else short(cell_type)
    figure.suptitle(f"{short(contrast, 90)}, {where}", x=0.01, ha="left", size=9)
    draw_contrasts(contrasts, genes)
    by = "relabelling" if source == "relabelling" else "Sidak p-value"
    contrasts.set_title(f"{genes['called'].sum():,} called by {by}")
    draw_spread(spread, genes)
    spread.set(title="Smoothed spread", ylim=(0, 1.1 * genes["spread"].max()))
    draw_quantiles(quantiles, genes)
    quantiles.set_title("Scores against the normal")
    return figure


def draw_contrasts(axes: Axes, genes: pd.DataFrame) -> None:
    """The outer band is where a normal score has a Sidak p-value of 0.05 over these genes."""
    _draw_genes(axes, genes, genes["intensity"], genes["difference"])
    curve = _curve(genes)
    outer = -ndtri(sidak(0.05, 1 / genes["intensity"].count()) / 2)
    axes.plot(curve["intensity"], curve["centre"], color=INK, linewidth=0.6)
    for width, style in ((2, ":"), (outer, "--")):
        bands = [curve["centre"] + sign * width * curve["spread"] for sign in (-1, 1)]
        lines = axes.plot(curve["intensity"], np.transpose(bands), style, color=INK, linewidth=0.7)
        lines[0].set_label(f"± {width:.2g} spreads")
    # The bands can flare far past the genes, which would leave those a thin stripe.
    reach = max(genes["difference"].abs().max(), outer * curve["spread"].median())
    axes.set_ylim(-1.1 * reach, 1.35 * reach)
    axes.legend(loc="upper right", fontsize=6, borderaxespad=0)
    axes.set(xlabel=INTENSITY, ylabel="Difference in normal scores")


def draw_spread(axes: Axes, genes: pd.DataFrame, **style: Any) -> None:
    curve = _curve(genes)
    axes.plot(curve["intensity"], curve["spread"], **style)
    axes.set(xlabel=INTENSITY, ylabel="Spread of the difference")


def draw_quantiles(axes: Axes, genes: pd.DataFrame) -> None:
    genes = genes.dropna(subset="intensity").sort_values("statistic")
    expected = ndtri(np.arange(1, len(genes) + 1) / (len(genes) + 1))
    # In the middle, neighbouring points hide one another.
    shown = (np.abs(expected) > 2) | (np.arange(len(genes)) % (len(genes) // 1000 + 1) == 0)
    _draw_genes(axes, genes[shown], expected[shown], genes["statistic"][shown])
    axes.axline((0, 0), slope=1, color=INK, linewidth=0.6)
    axes.set(xlabel="Normal quantile", ylabel="Standardised score")


def _draw_genes(axes: Axes, genes: pd.DataFrame, x: pd.Series | np.ndarray, y: pd.Series) -> None:
    called, rises = genes["called"].to_numpy(bool), genes["statistic"].to_numpy() > 0
    for chosen, colour, size in (
        (~called, GREY, 1.2 if len(genes) > 2000 else 2),
        (called & rises, DIRECTION_COLOURS["up"], 2.5),
        (called & ~rises, DIRECTION_COLOURS["down"], 2.5),
    ):
        axes.plot(x[chosen], y[chosen], "o", color=colour, ms=size, mew=0, rasterized=True)


def _curve(genes: pd.DataFrame) -> pd.DataFrame:
    """A gene for each step of intensity: that of least spread, as missing values widen it."""
    curve = genes.filter(["intensity", "centre", "spread"]).dropna()
    steps = (curve["intensity"] / CURVE_STEP).round()
    return curve.loc[curve["spread"].groupby(steps).idxmin()]
