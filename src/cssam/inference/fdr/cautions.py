"""What a reader must know of the relabellings behind a result."""

from collections.abc import Iterator, Sequence

import numpy as np

from cssam.core.notes import Note
from cssam.core.notes.design import (
    CONFOUNDED,
    ENUMERATED,
    FEW_RELABELLINGS,
    MATCHED,
    UNFITTED_RELABELLINGS,
)
from cssam.inference.permute.experiment import Experiment
from cssam.inference.permute.schedule import count_seen
from cssam.inference.permute.tally import Tally

# Matching moves fewer labels than free relabelling. Below this share of them, little is testable.
_LEAST_MOBILITY = 0.45
_LEAST_P_WORTH_NOTING = 0.02


def relabelling_notes(experiment: Experiment, tallies: Sequence[Tally]) -> Iterator[Note]:
    if not any(trial.test.relabelled for trial in experiment.trials):
        return
    layout, relabelling = experiment.layout, experiment.relabelling
    about = {"contrast": layout.name, "family": layout.family}
    conditions = "the proportions and any covariates" if layout.cell_types else "the covariates"
    if relabelling.matched and relabelling.is_conditioned:
        yield MATCHED(family=layout.family, conditions=conditions)
    if experiment.exhaustive:
        yield ENUMERATED(**about, count=experiment.size)
    for trial, tally in zip(experiment.trials, tallies, strict=True):
        seen = count_seen(trial.size, trial.thinned)
        if unfitted := seen - np.count_nonzero(tally.weights):
            yield UNFITTED_RELABELLINGS(**about, count=unfitted, total=seen)
    if relabelling.mobility < _LEAST_MOBILITY:
        consequence = (
            f"little can be tested for the {layout.family}, and finding nothing means little"
            if relabelling.matched
            else "free relabelling gives false discoveries here. Use `relabel: matched`"
        )
        yield CONFOUNDED(**about, conditions=conditions, consequence=consequence)
    if (least_p := relabelling.space.observed_probability) > _LEAST_P_WORTH_NOTING:
        yield FEW_RELABELLINGS(**about, count=relabelling.space.count, least_p=least_p)
