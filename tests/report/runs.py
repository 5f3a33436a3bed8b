"""Results folders for the report's tests, made by the real stages."""

import numpy as np
import pandas as pd

from cssam.core.dataset import Dataset, Proportions
from cssam.inference.design.settings import design_from_settings
from cssam.inference.fdr.tables import build_result
from cssam.inference.permute.experiment import Experiment
from cssam.io.geo.download import sha256_of
from cssam.io.results.folder import write_dataset, write_proportions, write_result
from cssam.io.sources import Source, Sources, write_sources

PLANTED = 40


def simulate(groups, cell_types=("Neutrophils", "Monocytes"), features=300, symbols=(), seed=0):
    """The first PLANTED features rise in the last cell type, in all groups but the first."""
    rng = np.random.default_rng(seed)
    samples = pd.Index([f"s{number}" for number in range(len(groups))])
    ids = pd.Index([f"f{number}" for number in range(features)])
    fractions = rng.dirichlet(np.full(len(cell_types), 3), len(samples))
    profiles = rng.normal(8, 1, features) + rng.normal(0, 0.5, (len(cell_types), features))
    values = fractions @ profiles + rng.normal(0, 0.1, (len(samples), features))
    values[:, :PLANTED] += 1.2 * (fractions[:, -1] * (np.array(groups) != groups[0]))[:, None]
    names = [*symbols, *(f"GENE{number}" for number in range(len(symbols), features))]
    dataset = Dataset(
        expression=pd.DataFrame(values.T, ids, samples),
        samples=pd.DataFrame({"state": groups}, samples),
        symbols=pd.Series(names, ids),
        notes=("Dropped 3 empty rows.",),
    )
    return dataset, Proportions(pd.DataFrame(fractions, samples, list(cell_types)))


def run_stages(folder, dataset, proportions, **given):
    """Leave in `folder` what the workflow has written before the report. Returns the settings."""
    table = folder / "private place" / "values.tsv"
    table.parent.mkdir(parents=True, exist_ok=True)
    table.write_text("The values.\n")
    source = Source("expression", table, str(table), sha256_of(table))
    write_sources(folder / "steps/sources.json", Sources((source,)))
    settings = {"expression": str(table), "permutations": 1000, "relabel": "matched", "seed": 1}
    write_dataset(folder, dataset)
    if proportions:
        settings["proportions"] = {"columns": list(proportions.fractions)}
        write_proportions(folder, proportions)
    settings |= given
    if "group" in settings or "factors" in settings:
        design = design_from_settings(dataset, proportions, settings)
        draws = [settings[key] for key in ("relabel", "permutations", "seed")]
        experiments = [Experiment(comparison, *draws) for comparison in design.comparisons]
        tallies = [experiment.tally(0, experiment.size) for experiment in experiments]
        write_result(folder, build_result(design, experiments, tallies))
    return settings
