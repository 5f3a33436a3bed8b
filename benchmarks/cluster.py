"""Two Slurm nodes against one, and each beside the cost model. Run `make cluster-benchmark`."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import studies

from benchmarks.measure import Measurement
from benchmarks.workflow_runs import timed, write_study
from cssam.inference.permute.cost import expected_seconds
from cssam.inference.permute.plan import Capacity, Plan, plan_shards, read_works

CORE_SECONDS = float(os.environ.get("CORE_SECONDS", 500))
PROFILE_JOBS = 100


def run() -> Iterator[Measurement]:
    if "CSSAM_TEST_CLUSTER" not in os.environ:
        print("Skipped: run `make cluster-benchmark`.", file=sys.stderr)
        return
    study, seconds = studies.kidney(54_675), {}
    with TemporaryDirectory() as scratch:
        # This also compiles, so that neither timed run has to.
        probe = Path(scratch, "probe")
        timed([*write_study(probe, study), "results/study/cache/prepared"])
        plan = plan_of(probe)
        permutations = int(round(CORE_SECONDS / plan.seconds * plan.work.size, -3))
        yield Measurement("relabellings of 54,675 features", permutations, "")
        for nodes, state in ((1, "drain"), (2, "resume")):
            change = ["nodename=n2", f"state={state}", "reason=benchmark"]
            subprocess.run(["scontrol", "update", *change], check=True)
            folder = Path(scratch, str(nodes))
            command = write_study(folder, study, permutations=permutations)
            whole = timed([*command, "--profile", "slurm"])
            seconds[nodes] = whole.seconds
            shards = whole.when(": permuted\n") - whole.when("relabellings to run")
            model = expected_seconds([plan_of(folder)], Capacity(nodes, on_cluster=True))
            yield Measurement(f"{nodes} node(s), from inputs to report", whole.seconds, "s")
            yield Measurement(f"{nodes} node(s), the shards alone", shards, "s")
            yield Measurement(f"{nodes} node(s), the shards by the cost model", model, "s")
    yield Measurement("two nodes against one", seconds[1] / seconds[2], "x")


def plan_of(folder: Path) -> Plan:
    """As it was before any shard ran."""
    works = read_works(folder / "results/study/cache/prepared/work.json")
    return plan_shards(works, folder / "no shards", Capacity(PROFILE_JOBS, on_cluster=True))[0]
