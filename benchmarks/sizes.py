"""The default run, from Python and job by job, at the paper's size and three larger ones."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import studies
import yaml
from threadpoolctl import threadpool_limits

import cssam
from benchmarks.measure import Measurement
from benchmarks.workflow_runs import CSSAM, timed
from cssam.core.config.load import load_config

SIZES = [(5_000, 24, 5), (20_000, 100, 6), (54_675, 240, 10), (500_000, 24, 5)]
MARKERS = 20
PROBE = Path(__file__).with_name("job_probe")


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


def write_files(folder: Path, features: int, samples: int, cell_types: int) -> Path:
    study, signature = simulate(features, samples, cell_types)
    study.expression.T.round(4).rename_axis("feature").to_csv(folder / "expression.tsv", sep="\t")
    signature.to_csv(folder / "signature.tsv", sep="\t")
    states = pd.Series(np.where(study.is_case, "case", "control"), study.expression.index)
    states.rename_axis("sample").rename("state").to_csv(folder / "samples.tsv", sep="\t")
    dataset = {
        "expression": "expression.tsv",
        "samples": "samples.tsv",
        "proportions": {"signature": "signature.tsv"},
        "group": {"column": "state", "reference": "control"},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump({"datasets": {"study": dataset}}))
    return folder / "config.yaml"


def python_steps(config: Path) -> dict[str, float]:
    seconds: dict[str, float] = {}

    def step(work: Callable, *arguments):
        start = time.process_time()
        value = work(*arguments)
        seconds[work.__name__] = time.process_time() - start
        return value

    study = load_config([config]).datasets["study"]
    sources = step(cssam.fetch, study)
    dataset = step(cssam.prepare_expression, study, sources)
    proportions = step(cssam.prepare_proportions, study, sources, dataset)
    result = step(cssam.compare, study, sources, dataset, proportions, 1)
    step(result.report, config.with_name("report.html"))
    return seconds


def jobs(config: Path) -> pd.DataFrame:
    """By rule: CPU seconds in all, and the most memory that one job used and asked for."""
    path = os.pathsep.join(filter(None, [str(PROBE), os.environ.get("PYTHONPATH")]))
    timed([*CSSAM, "run", config, "-d", config.parent, "--cores", "1"], PYTHONPATH=path)
    costs = pd.read_csv(config.with_name("jobs.tsv"), sep="\t", names=["rule", "s", "MB", "asked"])
    return costs.groupby("rule", sort=False).agg({"s": "sum", "MB": "max", "asked": "max"})


def run() -> Iterator[Measurement]:
    for shape in SIZES:
        size = " x ".join(f"{count:,}" for count in shape)
        with TemporaryDirectory() as scratch, threadpool_limits(1):
            config = write_files(Path(scratch), *shape)
            # At the first size this includes compiling, which is then done for all that follows.
            for name, seconds in python_steps(config).items():
                yield Measurement(f"{size}, Python: {name}", seconds, "CPU s")
            for rule, cost in jobs(config).iterrows():
                yield Measurement(f"{size}, job: {rule}", cost["s"], "CPU s")
                if pd.notna(cost["asked"]):
                    share = cost["MB"] / cost["asked"]
                    yield Measurement(f"{size}, job: {rule}, memory over request", share, "x")
