"""Run the slides' simulations, and write their figures and tables."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cssam.io.results.tsv import write_tsv
from cssam.methods.normal_scores.ranks import normal_scores
from cssam.report.charts.chart import GREY, INK, PALETTE, Look
from cssam.report.charts.normal_scores import contrasts_panel, quantiles_panel, spread_panel
from cssam.report.figures.draw import draw_panel
from cssam.report.figures.style import figure_style, panel_grid, save_figure
from cssam.studies.slides.capture import LONGEST_LIST, capture_table
from cssam.studies.slides.methods import normal_scores_table
from cssam.studies.slides.simulation import (
    ERROR_VARIANCES,
    simulate_changes,
    simulate_contamination,
)

RUNS = 10
PICTURED_VARIANCES = (0, 10)
GENES_FOR_TRUTH = 500_000


def write_slides(folder: Path, runs: int = RUNS, seed: int = 1) -> None:
    rng = np.random.default_rng(seed)
    capture = capture_table(rng, runs)
    write_tsv(capture.round(2), folder / "capture.tsv")
    for name, figure in (
        ("capture", _capture_figure(capture)),
        ("spread_recovery", _recovery_figure(rng, runs)),
        ("changed_genes", _changed_genes_figure(rng)),
    ):
        save_figure(figure, folder / name, simulated=True)


def true_spread(rng: np.random.Generator, error_variance: float) -> pd.DataFrame:
    """The plain standard deviation of very many unchanged genes, in narrow bins of intensity."""
    arrays = simulate_contamination(rng, error_variance, 0, GENES_FOR_TRUTH).arrays
    reference, case = normal_scores(arrays).values
    genes = pd.DataFrame({"intensity": (reference + case) / 2, "spread": case - reference})
    bins = genes.groupby((genes["intensity"] * 8).round().to_numpy())
    return bins.agg({"intensity": "mean", "spread": "std"})[bins.size() >= 200]


@figure_style()
def _recovery_figure(rng: np.random.Generator, runs: int) -> Figure:
    figure, panels = panel_grid(4, columns=2, row_height=2.4)
    for variance, spread, quantiles in zip(
        PICTURED_VARIANCES, panels[::2], panels[1::2], strict=True
    ):
        for _ in range(runs):
            genes = normal_scores_table(simulate_contamination(rng, variance).arrays)
            draw_panel(spread, spread_panel(genes, Look(PALETTE[5])))
        draw_panel(spread, spread_panel(true_spread(rng, variance), Look(INK, 1)))
        spread.legend(spread.lines[-2:], [f"Estimates in {runs} runs", "Truth"])
        spread.set(title=f"Spread, {_error_words(variance)}", ylim=(0, 1.5))
        draw_panel(quantiles, quantiles_panel(genes))
        quantiles.set_title("Scores of one run, with 5% of genes altered")
    return figure


@figure_style()
def _changed_genes_figure(rng: np.random.Generator) -> Figure:
    figure, panels = panel_grid(2, row_height=3.2)
    for variance, axes in zip(PICTURED_VARIANCES, panels, strict=True):
        arrays, changed = simulate_changes(rng, variance)
        genes = normal_scores_table(arrays)
        draw_panel(axes, contrasts_panel(genes))
        axes.plot(
            *genes.loc[changed, ["intensity", "difference"]].to_numpy().T,
            "o",
            color=INK,
            fillstyle="none",
            mew=0.3,
        )
        axes.set_title(_error_words(variance).capitalize())
    figure.suptitle(
        "Changed genes are ringed, and called genes coloured. Dashes mark a Šidák p of 0.05",
        x=0.01,
        ha="left",
    )
    return figure


@figure_style()
def _capture_figure(capture: pd.DataFrame) -> Figure:
    figure, panels = panel_grid(len(ERROR_VARIANCES), row_height=2.3)
    for (variance, rows), axes in zip(capture.groupby("error_variance"), panels, strict=True):
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.6, linestyle=":")
        methods = rows.groupby("method", sort=False)
        for (method, curve), style in zip(methods, ("-", "--", "-."), strict=True):
            axes.plot(curve["genes"], curve["captured"], style, label=method)
        axes.set(
            xlim=(0, LONGEST_LIST),
            ylim=(0, LONGEST_LIST),
            title=_error_words(variance).capitalize(),
        )
        axes.set(xlabel="Top genes", ylabel="Changed genes captured")
    panels[0].legend(loc="upper left")
    return figure


def _error_words(variance: float) -> str:
    return f"error variance {variance}" if variance else "no measurement error"
