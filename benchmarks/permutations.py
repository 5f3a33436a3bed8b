"""The engine's time per relabelling beside its peers', and a shard's memory."""

import pickle
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import plain_cssam
import studies
from threadpoolctl import threadpool_limits

from benchmarks.measure import Measurement
from benchmarks.workflow_runs import PAPER_TESTS
from cssam.core.dataset import Proportions
from cssam.inference.design.build import build_design
from cssam.inference.design.study import Study
from cssam.inference.permute.experiment import Experiment

FEATURES, LABELLINGS, ROUNDS = 54_675, 1_000, 5
YARDSTICK_OVER_R = 11

SAMR = """
suppressMessages(library(samr))
x <- matrix(readBin("values", "double", {size}), ncol = {samples})
data <- list(x = x, y = c({groups}), logged2 = TRUE)
seconds <- function(n) system.time(capture.output(
  fit <- samr(data, resp.type = "Two class unpaired", nperms = n, center.arrays = TRUE)))[[1]]
invisible(seconds(10))
cat((seconds(110) - seconds(10)) / 100)
"""
SHARD = """
import pickle, sys
pickle.load(open(sys.argv[1], "rb")).tally(0, int(sys.argv[2]))
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


def prepare(study, tests: list[str], relabel: str = "free", **settings) -> Experiment:
    asked = Study(
        study.expression.T,
        pd.Series(),
        proportions=Proportions(study.proportions),
        groups=pd.Series(study.is_case, study.expression.index),
        reference=False,
        tests=tests,
        **settings,
    )
    return Experiment(build_design(asked).comparisons[0], relabel, 10**6, seed=1)


def seconds_each(experiment: Experiment, labellings: int = LABELLINGS, threads: int = 1) -> float:
    start = time.perf_counter()
    experiment.tally(0, labellings, threads)
    return (time.perf_counter() - start) / labellings


def samr_seconds(study, folder: Path) -> float:
    """Per permutation: the difference of two runs, so that what it does once is not counted."""
    values = np.ascontiguousarray(study.expression)
    values.tofile(folder / "values")
    groups = ",".join(str(1 + case) for case in study.is_case)
    script = SAMR.format(size=values.size, samples=len(values), groups=groups)
    return float(subprocess.check_output(["Rscript", "-e", script], cwd=folder))


def run() -> Iterator[Measurement]:
    study = studies.kidney(FEATURES)
    arrays = study.expression.to_numpy(), study.proportions.to_numpy(), study.is_case
    cell_type, matched = (prepare(study, ["cell_type"], how) for how in ("free", "matched"))
    whole_tissue, four = prepare(study, ["whole_tissue"]), prepare(study, PAPER_TESTS)
    others = prepare(study, [name for name in PAPER_TESTS if name != "adjusted"])
    work = {
        "yardstick": lambda: plain_cssam.seconds_per_permutation(*arrays, permutations=25),
        "cell_type": lambda: seconds_each(cell_type),
        "two threads": lambda: seconds_each(cell_type, 2 * LABELLINGS, threads=2),
        "matched": lambda: seconds_each(matched),
        "whole_tissue": lambda: seconds_each(whole_tissue),
        "four": lambda: seconds_each(four),
        "others": lambda: seconds_each(others),
    }
    # Turn about, so that a change in the machine's load falls on every side.
    with threadpool_limits(1):
        rounds = [{name: timing() for name, timing in work.items()} for _ in range(ROUNDS)]
    seconds = pd.DataFrame(rounds).median()
    one, speedup = seconds["cell_type"], seconds["yardstick"] / seconds["cell_type"]
    yield Measurement("yardstick, per permutation", 1000 * seconds["yardstick"], "ms")
    yield Measurement("cell_type, per permutation", 1000 * one, "ms")
    yield Measurement("cell_type: speed over the yardstick", speedup, "x", "30, then 45")
    yield Measurement("so over R csSAM 1.4", speedup * YARDSTICK_OVER_R, "x", "500")
    yield Measurement("two threads over one", one / seconds["two threads"], "x", "at least 1.8")
    yield Measurement("matched: cost over free", seconds["matched"] / one, "x", "at most 1.2")
    yield Measurement("four tests: cost over cell_type", seconds["four"] / one, "x", "at most 2")
    yield Measurement("the same without adjusted", seconds["others"] / one, "x")
    with TemporaryDirectory() as scratch:
        if shutil.which("Rscript"):
            speedup = samr_seconds(study, Path(scratch)) / seconds["whole_tissue"]
            yield Measurement("whole_tissue: speed over samr", speedup, "x", "at least 50")
        prepared = Path(scratch) / "experiment"
        prepared.write_bytes(pickle.dumps(four))
        for labellings in (200, 10_000):
            peak = subprocess.check_output([sys.executable, "-c", SHARD, prepared, str(labellings)])
            what = f"peak memory, four tests, {labellings:,} permutations"
            yield Measurement(what, int(peak) / 1024, "MB", "under 500")
