"""Figure 2 and Supplementary Figures 1 to 4: mixtures of known proportions."""

import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from cssam.core.errors import InputError, name_some
from cssam.core.settings import Study
from cssam.io.atomic import atomic_path
from cssam.report.charts.chart import DIRECTION_COLOURS, GREY, INK, line_looks
from cssam.report.figures.style import (
    figure_style,
    fixed_grid,
    save_figure,
    title_panels,
)
from cssam.studies.validate.density import add_density_key, draw_density, draw_diagonals
from cssam.studies.validate.measures import shares_off_diagonal
from cssam.studies.validate.outputs import validate_folder
from cssam.studies.validate.pure_samples import Validation, correlation

FOLDS = np.linspace(1, 4, 121)


@figure_style()
def write_mixture_figures(mixtures: Path, paper: Path, study: Study) -> None:
    """Draw from the results folder of a dataset with `validate: pure_samples`."""
    validation = validate_folder(mixtures, study)
    if validation.reconstituted is None:
        lacking = [name for name in validation.deconvolved if name not in validation.pure]
        raise InputError(
            f"The paper's figures need pure samples of {name_some(lacking)} in {mixtures.name}. "
            "Name another dataset under `paper: mixtures`."
        )
    for suffix in (".png", ".pdf"):
        with atomic_path(paper / f"figure2{suffix}") as path:
            shutil.copyfile(mixtures / f"validation{suffix}", path)
    bias = validation.mixtures - validation.reconstituted
    figures = {
        "figureS1": _reconstitution_figure(validation.mixtures, validation.reconstituted),
        "figureS2": _off_diagonal_figure(bias),
        "figureS3": _bias_figure(validation, bias),
        "figureS4": _roc_figure(validation),
    }
    for name, figure in figures.items():
        save_figure(figure, paper / name, study.simulated)


def _reconstitution_figure(measured: np.ndarray, reconstituted: np.ndarray) -> Figure:
    figure, (pooled, apart) = fixed_grid(2, right=0.8, height=2.25)
    add_density_key(draw_density(pooled, reconstituted, measured, LogNorm()), pooled, "Values")
    draw_diagonals([pooled])
    overall = correlation(measured, reconstituted)
    pooled.text(0.96, 0.05, f"r = {overall:.3f}", ha="right", transform=pooled.transAxes)
    pooled.set(xlabel="Reconstituted from pure samples (log2)", ylabel="Measured mixture (log2)")

    each = [correlation(*pair) for pair in zip(measured, reconstituted, strict=True)]
    apart.plot(np.arange(len(each)) + 1, each, "o", label="One sample")
    apart.axhline(overall, color=GREY, linewidth=0.8, label="All together")
    apart.set(xlabel="Mixed sample", ylabel="Correlation with reconstituted")
    apart.legend()
    title_panels([pooled, apart], ["All mixed samples", "Each mixed sample"])
    return figure


def _off_diagonal_figure(bias: np.ndarray) -> Figure:
    figure, (axes,) = fixed_grid(1, top=0.1, height=2.1)
    each = np.array([np.add(*shares_off_diagonal(sample, FOLDS)) for sample in bias])
    lines = axes.plot(FOLDS, each.T, color=GREY, linewidth=0.4, alpha=0.5)
    lines[0].set_label("One mixed sample")
    overall = each.mean(axis=0)
    axes.plot(FOLDS, overall, color=INK, label="All together")
    twofold = np.interp(2, FOLDS, overall)
    axes.plot(2, twofold, "o", color=INK)
    axes.text(2.05, twofold + 0.06, f"{twofold:.1%} at twofold")
    _set_fold_axes(axes)
    return figure


def _bias_figure(validation: Validation, bias: np.ndarray) -> Figure:
    figure, (sides, cause) = fixed_grid(2, right=0.8, height=2.25)
    higher, lower = shares_off_diagonal(bias, FOLDS)
    sides.plot(FOLDS, higher, color=DIRECTION_COLOURS["up"], label="Higher when measured")
    sides.plot(FOLDS, lower, color=DIRECTION_COLOURS["down"], label="Lower when measured")
    _set_fold_axes(sides)

    spread = np.ptp([validation.pure_mean(tissue) for tissue in validation.pure], axis=0)
    add_density_key(draw_density(cause, spread, bias.mean(axis=0), LogNorm()), cause, "Features")
    cause.axhline(0, color=GREY, linewidth=0.6)
    cause.set_xlabel("Highest minus lowest pure tissue (log2)")
    cause.set_ylabel("Measured minus reconstituted (log2)")
    title_panels([sides, cause], ["Direction of the bias", "Bias of each feature"])
    return figure


def _set_fold_axes(axes: Axes) -> None:
    axes.set(xlim=(FOLDS[0], FOLDS[-1]), xlabel="Fold difference from the reconstituted value")
    axes.set_ylabel("Values that differ by more")
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.legend(loc="upper right")


def _roc_figure(validation: Validation) -> Figure:
    pairs = list(combinations(validation.pure, 2))
    figure, panels = fixed_grid(len(pairs))
    panel_of = {frozenset(pair): axes for pair, axes in zip(pairs, panels, strict=True)}
    looks = line_looks(validation.pure)
    for higher, lower, roc in validation.roc_curves():
        axes = panel_of[frozenset((higher, lower))]
        label = f"Higher in {higher} ({roc.area:.3f})"
        axes.plot(*roc, color=looks[higher].colour, label=label)
        axes.legend(loc="lower right", fontsize=6, handlelength=1, borderaxespad=0.1)
    for axes in panels:
        axes.set(xlim=(-0.01, 1), ylim=(0, 1.01), xlabel="False positive rate")
        axes.set_ylabel("True positive rate")
    title_panels(panels, [" and ".join(pair) for pair in pairs])
    return figure
