"""The normal scores of one list: the contrast with its bands, the spread, and a Q-Q plot."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
import pandas as pd

from cssam.core.catalogue import WHOLE_SAMPLE
from cssam.report.charts.chart import (
    DIRECTION_COLOURS,
    GREY,
    INK,
    Axis,
    Chart,
    Look,
    Mark,
    Panel,
    Row,
    visible,
)
from cssam.report.run import Run
from cssam.report.terms import short

COLUMNS = ("intensity", "difference", "centre", "spread", "statistic", "called")
INTENSITY = Axis("Mean intensity (normal score)")
CURVE_STEP = 0.02
FAMILY_P = 0.05


def normal_score_charts(run: Run) -> Iterator[Chart]:
    """For the whole sample, and for each cell type in which a gene is called."""
    if run.result is None or not set(COLUMNS) <= set(run.lists.columns):
        return
    table = pd.DataFrame({name: run.gene_column(name) for name in COLUMNS})
    for key, rows in run.lists.rows.items():
        genes = table.iloc[rows].dropna(subset="intensity")
        whole = key.cell_type == WHOLE_SAMPLE
        if len(genes) and (whole or genes["called"].any()):
            title = f"{short(key.contrast, 60)}, {'whole sample' if whole else key.cell_type}"
            panels = [contrasts_panel(genes), spread_panel(genes), quantiles_panel(genes)]
            bands = [("± 2 spreads", Look(INK, 2)), (f"Šidák p of {FAMILY_P}", Look(INK, 1))]
            yield Chart([Row(title, panels, bands, "line")])


def contrasts_panel(genes: pd.DataFrame) -> Panel:
    """The outer band is where a normal score has a Sidak p-value of FAMILY_P over these genes."""
    x, centre, spread = _curve(genes).to_numpy().T
    outer = -NormalDist().inv_cdf((1 - (1 - FAMILY_P) ** (1 / genes["intensity"].count())) / 2)
    lines = [
        Mark("line", x, centre + width * spread, Look(INK, dashes), 0.6)
        for width, dashes in ((0, 0), (-2, 2), (2, 2), (-outer, 1), (outer, 1))
    ]
    # The bands can flare far past the genes, which would leave those a thin stripe.
    reach = 1.1 * max(genes["difference"].abs().max(), outer * np.median(spread))
    y = Axis("Difference in normal scores", (-reach, reach))
    points = _points(genes, genes["intensity"].to_numpy(), genes["difference"].to_numpy())
    return Panel(f"{genes['called'].sum():,} called", INTENSITY, y, [*points, *lines])


def spread_panel(genes: pd.DataFrame, look: Look = Look()) -> Panel:  # noqa: B008
    x, _, spread = _curve(genes).to_numpy().T
    line = Mark("line", x, spread, look)
    return Panel("Smoothed spread", INTENSITY, Axis("Spread of the difference", (0, None)), [line])


def quantiles_panel(genes: pd.DataFrame) -> Panel:
    genes = genes.dropna(subset="intensity").sort_values("statistic")
    shares = np.arange(1, len(genes) + 1) / (len(genes) + 1)
    expected = np.fromiter(map(NormalDist().inv_cdf, shares), float)
    diagonal = Mark("line", expected[[0, -1]], expected[[0, -1]], size=0.6)
    marks = [*_points(genes, expected, genes["statistic"].to_numpy()), diagonal]
    return Panel("Against the normal", Axis("Normal quantile"), Axis("Standardised score"), marks)


def _points(genes: pd.DataFrame, x: np.ndarray, y: np.ndarray) -> Iterator[Mark]:
    called, rises = genes["called"].to_numpy(bool), genes["statistic"].to_numpy() > 0
    for chosen, colour, size in (
        (~called, GREY, 0.35),
        (called & rises, DIRECTION_COLOURS["up"], 0.6),
        (called & ~rises, DIRECTION_COLOURS["down"], 0.6),
    ):
        shown = np.flatnonzero(chosen)[visible(x[chosen], y[chosen])]
        yield Mark("points", x[shown], y[shown], Look(colour), size)


def _curve(genes: pd.DataFrame) -> pd.DataFrame:
    """A gene for each step of intensity: that of least spread, as missing values widen it."""
    curve = genes.reindex(columns=["intensity", "centre", "spread"]).dropna(subset="spread")
    steps = (curve["intensity"] / CURVE_STEP).round()
    return curve.loc[curve["spread"].groupby(steps).idxmin()]
