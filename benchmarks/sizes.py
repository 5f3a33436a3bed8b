"""Each step, from Python and through the command, at the paper's size and two larger ones."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import studies
import yaml
from threadpoolctl import threadpool_limits

from benchmarks.measure import Measurement
from benchmarks.permutations import prepare, seconds_each
from benchmarks.workflow_runs import WITH_PEAK_MB, timed, write_study
from cssam.core.config.load import load_config
from cssam.inference.design.settings import design_from_settings
from cssam.inference.fdr.tables import build_result
from cssam.inference.permute.experiment import Experiment
from cssam.io.results.folder import write_dataset, write_proportions, write_result
from cssam.io.sources import fetch_sources, write_sources
from cssam.io.tables.expression import read_expression
from cssam.methods.registry import DEFAULT_TESTS, TESTS
from cssam.prepare.load import load_dataset
from cssam.prepare.proportions.find import find_proportions
from cssam.report.dataset import write_dataset_report

SIZES = [(5_000, 24, 5), (54_675, 240, 10), (500_000, 24, 5)]
PERMUTATIONS = 100
MARKERS = 20
# What the command prints as each job ends.
JOBS = {
    "start and gather": "gathered the inputs",
    "read and normalise": "read and normalised",
    "estimate proportions": "found the cell proportions",
    "prepare": "fitted the groups",
    "permute and merge": "merged the shards",
    "figures and report": "wrote the report",
}


def simulate(features: int, samples: int, cell_types: int) -> tuple[studies.Study, pd.DataFrame]:
    """Mixtures with a signature of marker features."""
    rng = np.random.default_rng(0)
    profiles = np.exp2(rng.normal(7, 1.5, features) + rng.normal(0, 0.5, (cell_types, features)))
    markers = np.arange(MARKERS * cell_types)
    profiles[markers % cell_types, markers] *= 50
    shares = rng.dirichlet(np.linspace(8, 2, cell_types), samples)
    values = np.log2(shares @ profiles) + rng.normal(0, 0.3, (samples, features))
    names, types = [f"s{i}" for i in range(samples)], [f"type{k}" for k in range(cell_types)]
    expression = pd.DataFrame(values, names, [f"f{j}" for j in range(features)])
    signature = pd.DataFrame(profiles[:, markers].T, expression.columns[markers], types)
    is_case = rng.permutation(samples) < samples * 5 // 8
    return studies.Study(expression, pd.DataFrame(shares, names, types), is_case), signature


def python_steps(folder: Path) -> dict[str, float]:
    seconds: dict[str, float] = {}

    def step(name: str, work: Callable, *arguments):
        start = time.perf_counter()
        value = work(*arguments)
        seconds[name] = time.perf_counter() - start
        return value

    settings = load_config([folder / "config.yaml"])["datasets"]["study"]
    sources = fetch_sources(settings, None, folder)
    step("read", read_expression, Path(settings["expression"]))
    dataset = step("read and normalise", load_dataset, settings, sources)
    shares = step("estimate proportions", find_proportions, settings["proportions"], dataset, None)
    design = step("design", design_from_settings, dataset, shares, settings)
    experiment = step("prepare", Experiment, design.comparisons[0], "matched", PERMUTATIONS, 1)
    tally = step("permute", experiment.tally, 0, PERMUTATIONS)
    result = step("merge", build_result, design, [experiment], [tally])
    results = folder / "from_python"
    write_sources(results / "steps/sources.json", sources)
    write_dataset(results, dataset)
    write_proportions(results, shares)
    step("write the tables", write_result, results, result)
    step("figures and report", write_dataset_report, results, "study", settings)
    return seconds


def per_permutation(study: studies.Study) -> Iterator[tuple[str, float]]:
    samples = study.expression.index
    covariates = pd.DataFrame({"age": np.arange(len(samples)) ** 0.5}, samples)
    variants = {name: partial(prepare, study, [name]) for name in TESTS}
    variants["cell_type, matched"] = partial(prepare, study, ["cell_type"], "matched")
    variants["cell_type, a covariate"] = partial(variants["cell_type"], covariates=covariates)
    for name, prepared in variants.items():
        experiment = prepared()
        # About half a second's worth, and no further than every test is run on every labelling.
        labellings = int(np.clip(0.5 / seconds_each(experiment, 3), 10, 300))
        yield name, seconds_each(experiment, labellings)


def run() -> Iterator[Measurement]:
    for features, samples, cell_types in SIZES:
        size = f"{features:,} x {samples} x {cell_types}"
        study, signature = simulate(features, samples, cell_types)
        with TemporaryDirectory() as scratch, threadpool_limits(1):
            folder = Path(scratch)
            command = write_study(folder, study)
            study.expression.T.round(4).to_csv(folder / "expression.tsv", sep="\t")
            signature.to_csv(folder / "signature.tsv", sep="\t")
            config = yaml.safe_load((folder / "config.yaml").read_text())
            config["datasets"]["study"] |= {
                "expression": "expression.tsv",
                "normalize": "quantile",
                "proportions": {"signature": "signature.tsv"},
                "tests": list(DEFAULT_TESTS),
                "permutations": PERMUTATIONS,
            }
            (folder / "config.yaml").write_text(yaml.safe_dump(config))
            # This goes first, and so leaves the kernels compiled for what is timed after it.
            for name, seconds in per_permutation(study):
                yield Measurement(f"{size}, a permutation: {name}", 1000 * seconds, "ms")
            for name, seconds in python_steps(folder).items():
                yield Measurement(f"{size}, Python: {name}", seconds, "s")
            ran = timed([*WITH_PEAK_MB, *command, "--cores", "1"])
            ends = [0, *map(ran.when, JOBS.values())]
            for name, (start, end) in zip(JOBS, pairwise(ends), strict=True):
                yield Measurement(f"{size}, command: {name}", end - start, "s")
            yield Measurement(f"{size}, command: peak memory", float(ran.lines[-1][1]), "MB")
