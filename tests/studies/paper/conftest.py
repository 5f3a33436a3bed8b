import shutil

import pytest

from cssam.core.config.load import load_config
from cssam.core.shipped import ROOT
from cssam.inference.design.settings import design_from_settings
from cssam.inference.fdr.tables import build_result
from cssam.inference.permute.experiment import Experiment
from cssam.io.results.folder import write_dataset, write_proportions, write_result
from cssam.io.sources import fetch_sources
from cssam.prepare.load import load_dataset
from cssam.prepare.proportions.find import find_proportions
from cssam.studies.demo.inputs import write_demo_inputs
from cssam.studies.paper.claims import write_claims
from cssam.studies.paper.group_figures import write_group_figures
from cssam.studies.paper.mixture_figures import write_mixture_figures
from cssam.studies.validate.outputs import write_validation


def reproduce(config_file, results, permutations, mirror=None):
    """The stages of the workflow, in one process."""
    config = load_config([config_file])
    for name, settings in config["datasets"].items():
        folder = results / name
        dataset = load_dataset(settings, fetch_sources(settings, mirror, results / "downloads"))
        proportions = find_proportions(settings["proportions"], dataset, None)
        write_dataset(folder, dataset)
        write_proportions(folder, proportions)
        if name == config["paper"]["mixtures"]:
            write_validation(folder, settings)
            write_mixture_figures(folder, results / "paper", settings)
            continue
        design = design_from_settings(dataset, proportions, settings)
        run = Experiment(design.comparisons[0], settings["relabel"], permutations, settings["seed"])
        write_result(folder, build_result(design, [run], [run.tally(0, run.size)]))
        write_group_figures(folder, results / "paper", settings)
    mixtures, groups = (results / config["paper"][role] for role in ("mixtures", "groups"))
    write_claims(mixtures, groups, results / "paper", settings.get("simulated", False))
    return results


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo_inputs(folder, ROOT / "resources/GSE20300_cell_counts.tsv")
    shutil.copy(ROOT / "config/demo.yaml", folder)
    return reproduce(folder / "demo.yaml", folder, permutations=500)


@pytest.fixture(scope="session")
def paper(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    return reproduce(ROOT / "config/paper.yaml", folder, 5000, str(shared / "geo"))
