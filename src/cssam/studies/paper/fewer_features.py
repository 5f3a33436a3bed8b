"""Whole-tissue SAM on ever fewer features, which lightens the burden of multiple testing."""

from pathlib import Path

from cssam.core.result import Result
from cssam.core.settings import Study
from cssam.inference.run import analyze_dataset
from cssam.io.results.folder import read_dataset

SET_SIZES = (5000, 2000, 1000, 500, 100)
PERMUTATIONS = 2000


def analyze_fewer_features(folder: Path, study: Study) -> list[Result]:
    """A result for all the features, then one for each smaller set of the most variable."""
    dataset = read_dataset(folder)
    changed = {"tests": ["whole_tissue"], "permutations": PERMUTATIONS, "gene_sets": []}
    return [
        analyze_dataset(dataset, None, study.model_copy(update=changed | {"top_variable": size}))
        for size in (None, *(size for size in SET_SIZES if size < len(dataset.expression)))
    ]
