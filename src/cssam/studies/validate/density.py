"""A scatter plot of very many points, drawn as their density."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.image import AxesImage

from cssam.report.charts.chart import GREY
from cssam.report.figures.style import plain_log_ticks

BINS = 110


def draw_density(axes: Axes, x: np.ndarray, y: np.ndarray, norm: LogNorm) -> AxesImage:
    """Panels that are given one `norm` share one colour scale."""
    counts, x_edges, y_edges = np.histogram2d(x.ravel(), y.ravel(), BINS)
    norm.vmin, norm.vmax = 1, max(norm.vmax or 10, counts.max())
    return axes.imshow(
        np.ma.masked_equal(counts.T, 0),
        extent=(x_edges[0], x_edges[-1], y_edges[0], y_edges[-1]),
        origin="lower",
        aspect="auto",
        interpolation="none",
        norm=norm,
    )


def draw_diagonals(panels: list[Axes]) -> None:
    """Give every axis one range, and mark where x equals y."""
    limits = [(*axes.get_xlim(), *axes.get_ylim()) for axes in panels]
    span = (np.min(limits), np.max(limits))
    for axes in panels:
        axes.set(xlim=span, ylim=span)
        axes.locator_params(nbins=8, steps=[1, 2, 5, 10])
        axes.plot(span, span, color=GREY, linewidth=0.6)


def add_density_key(image: AxesImage, axes: Axes, counted: str) -> None:
    bar = axes.figure.colorbar(
        image, cax=axes.inset_axes((1.04, 0, 0.04, 1)), label=f"{counted} per bin"
    )
    bar.outline.set_linewidth(0.4)
    plain_log_ticks(bar.ax.yaxis)
