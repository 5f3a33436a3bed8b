"""Whole-tissue SAM on ever fewer features, which lightens the burden of multiple testing."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cssam.core.result import Result
from cssam.inference.design.settings import design_from_settings
from cssam.inference.fdr.tables import build_result
from cssam.inference.permute.experiment import Experiment
from cssam.io.results.folder import read_dataset, read_proportions

SET_SIZES = (5000, 2000, 1000, 500, 100)
PERMUTATIONS = 2000


def analyze_fewer_features(folder: Path, settings: Mapping[str, Any]) -> list[Result]:
    """A result for all the features, then one for each smaller set of the most variable."""
    dataset, proportions = read_dataset(folder), read_proportions(folder)
    results = []
    for size in (None, *(size for size in SET_SIZES if size < len(dataset.expression))):
        changed = {**settings, "tests": ["whole_tissue"], "top_variable": size}
        design = design_from_settings(dataset, proportions, changed)
        [comparison] = design.comparisons
        experiment = Experiment(comparison, settings["relabel"], PERMUTATIONS, settings["seed"])
        results.append(build_result(design, [experiment], [experiment.tally(0, experiment.size)]))
    return results
