"""The command's start-up, and the whole paper from a cold start beside the yardstick."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import plain_cssam
import studies
from threadpoolctl import threadpool_limits

from benchmarks.measure import SHARED, Measurement, best_seconds
from benchmarks.workflow_runs import CSSAM, timed

YARDSTICK_PERMUTATIONS = 2200


def run() -> Iterator[Measurement]:
    yield Measurement("cssam --help", best_seconds(lambda: timed([*CSSAM, "--help"])), "s")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        paper = [*CSSAM, "paper", "--geo-mirror", SHARED / "geo", "-d"]
        cache = {"NUMBA_CACHE_DIR": str(folder / "numba")}
        cold = timed([*paper, folder / "cold"], **cache).seconds
        budget = YARDSTICK_PERMUTATIONS * yardstick_seconds()
        yield Measurement("cssam paper, compiling included", cold, "s")
        yield Measurement(f"{YARDSTICK_PERMUTATIONS:,} permutations of the yardstick", budget, "s")
        yield Measurement("cssam paper over that", cold / budget, "x")
        warm = timed([*paper, folder / "warm"], **cache).seconds
        yield Measurement("cssam paper, already compiled", warm, "s")

        again = best_seconds(lambda: timed([*paper, folder / "cold"], **cache))
        (folder / "Snakefile").write_text("rule all:\n    input: 'Snakefile'\n")
        empty = [sys.executable, "-m", "snakemake", "-c1", "-s", folder / "Snakefile", "-d", folder]
        start = best_seconds(lambda: timed(empty))
        yield Measurement("cssam paper with nothing to do", again, "s")
        yield Measurement("that over Snakemake on an empty workflow", again / start, "x")


def yardstick_seconds() -> float:
    study = studies.kidney(54_675)
    arrays = study.expression.to_numpy(), study.proportions.to_numpy(), study.is_case
    with threadpool_limits(1):
        return min(plain_cssam.seconds_per_permutation(*arrays) for _ in range(3))
