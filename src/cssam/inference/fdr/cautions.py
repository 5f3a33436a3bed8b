"""What a reader must know of the relabellings behind a result."""

import numpy as np

from cssam.inference.permute.experiment import Experiment
from cssam.inference.permute.matching import case_log_odds
from cssam.inference.permute.samplers import LabellingSpace, RandomSampler, count_labellings
from cssam.inference.permute.tally import Tally

CONFOUNDED = "Confounded:"
FEW_RELABELLINGS = "Few relabellings:"
ENUMERATED = "possible relabellings."

# Matching moves fewer labels than free relabelling. Below this share of them, little is testable.
_LEAST_MOVEMENT = 0.45
_LEAST_P_WORTH_NOTING = 0.02


def relabelling_notes(experiment: Experiment, tally: Tally) -> list[str]:
    if not any(trial.test.relabelled for trial in experiment.trials):
        return []
    comparison, notes = experiment.comparison, []
    name, is_case, blocks = comparison.name, comparison.is_case, comparison.blocks
    if experiment.exhaustive:
        notes.append(f"{name}: ran all {experiment.size:,} {ENUMERATED}")
    if singular := np.count_nonzero(tally.weights == 0):
        notes.append(
            f"{name}: left out {singular:,} of {len(tally.weights):,} relabellings, in which a "
            "group's proportions were collinear."
        )
    log_odds = case_log_odds(comparison)
    matched, free = (
        _labels_moved(LabellingSpace(is_case, blocks, each)) for each in (log_odds, 0 * log_odds)
    )
    if matched < _LEAST_MOVEMENT * free:
        consequence = (
            "so little can be tested, and finding nothing means little"
            if experiment.relabel == "matched"
            else "so free relabelling gives false discoveries here. Use `relabel: matched`"
        )
        notes.append(
            f"{CONFOUNDED} in {name}, the proportions or covariates nearly tell each sample's "
            f"group, {consequence}."
        )
    if (least_p := float(experiment.space.probabilities(is_case))) > _LEAST_P_WORTH_NOTING:
        notes.append(
            f"{FEW_RELABELLINGS} {name} can be labelled in only "
            f"{count_labellings(is_case, blocks):,} ways. The observed one has probability "
            f"{least_p:.2g}, so no p-value or FDR can be much lower."
        )
    return notes


def _labels_moved(space: LabellingSpace) -> float:
    sampler = RandomSampler(space, 0)
    return float(np.mean([sampler.block(number).is_case != space.observed for number in (1, 2, 3)]))
