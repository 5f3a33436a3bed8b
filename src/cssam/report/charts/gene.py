"""One gene in each sample: in the whole tissue, and against each cell type's proportion."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cssam.report.charts.chart import Axis, Chart, Look, Mark, Panel, Row, point_looks, spread_out
from cssam.report.charts.quality import group_key, plotted_shares
from cssam.report.contrasts import Contrast, Slope
from cssam.report.run import Run
from cssam.report.terms import short


def gene_chart(run: Run, contrast: Contrast, title: str, values: np.ndarray) -> Chart:
    """`values` has one for each of the run's samples."""
    groups = contrast.plotted_groups
    looks, y = point_looks(groups), Axis(run.measure.value)
    by_sample = pd.Series(values, run.samples)
    members = {name: by_sample[groups.index[groups == name]] for name in looks}

    def against(x: pd.Series, fits: bool = True) -> Iterator[Mark]:
        for name, own in members.items():
            yield from _marks("fit" if fits else None, x[own.index].to_numpy(), own, looks[name])

    if (trait := contrast.trait) is not None:
        # A slope is one line through all the samples, and an interaction compares two.
        single = isinstance(contrast, Slope)
        x, marks = Axis(short(str(trait.name))), [*against(trait, fits=not single)]
        if single:
            marks.append(Mark("fit", trait.to_numpy(), by_sample[trait.index].to_numpy()))
    else:
        marks = [
            mark
            for place, (name, own) in enumerate(members.items())
            for mark in _marks("mean", spread_out(place, len(own)), own, looks[name])
        ]
        x = Axis(limits=(-0.6, len(members) - 0.4), ticks=[])
    panels = [Panel("Whole tissue", x, y, marks)]
    if run.proportions:
        shares, label = plotted_shares(run.proportions)
        panels += [Panel(short(name), Axis(label), y, [*against(shares[name])]) for name in shares]
    return Chart([Row(title, panels, group_key(groups))], columns=2 if len(panels) == 1 else 3)


def _marks(line: str | None, x: np.ndarray, values: pd.Series, look: Look) -> Iterator[Mark]:
    size = 1 if len(values) <= 40 else 0.7
    yield Mark("points", x, values.to_numpy(), look, size, names=list(values.index))
    if line:
        yield Mark(line, x, values.to_numpy(), Look(look.colour))  # type: ignore[arg-type]
