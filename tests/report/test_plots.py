from dataclasses import replace

import numpy as np
import pytest

from cssam.core.errors import InputError
from cssam.report.plots import plot_fdr, plot_gene
from tests.report.conftest import AWKWARD_CELL_TYPE


def test_a_gene_is_plotted_against_each_proportion_with_its_fit(run):
    figure = plot_gene(run, "actb")
    assert [axes.get_title("left") for axes in figure.axes] == [
        "Whole tissue",
        "Neutrophils",
        AWKWARD_CELL_TYPE,
    ]
    points, fit = figure.axes[1].lines[:2]
    assert list(points.get_ydata()) == list(run.dataset.expression.loc["f200"][:12])
    assert points.get_xdata() == pytest.approx(100 * run.proportions.fractions["Neutrophils"][:12])
    line = np.polyfit(*points.get_data(), 1)
    assert fit.get_ydata() == pytest.approx(np.polyval(line, fit.get_xdata()))


def test_relative_estimates_are_not_plotted_as_shares(run):
    relative = replace(run, proportions=replace(run.proportions, relative=True))
    axes = plot_gene(relative, "f0").axes[1]
    assert axes.get_xlabel() == "Relative amount (mean = 1)"
    assert axes.lines[0].get_xdata().max() < 3


@pytest.mark.parametrize(
    ("name", "words"), [("WEAK", "measured, but dropped"), ("ACTBB", "Did you mean ACTB")]
)
def test_a_gene_that_cannot_be_plotted_says_why(run, name, words):
    with pytest.raises(InputError, match=words):
        plot_gene(run, name)


def test_the_fdr_plot_draws_the_chosen_contrasts_curves(run):
    curves = run.result.curves.query("contrast == 'rest vs well' and test == 'whole_tissue'")
    drawn = plot_fdr(run, "rest vs well").axes[0].lines[0]
    assert list(drawn.get_ydata()) == list(curves.query("direction == 'both'")["fdr"])
