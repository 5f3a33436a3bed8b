"""The same 10,000 relabellings of 54,675 features, planned and merged as 10 shards and as 1,000."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import studies

from benchmarks.measure import Measurement
from benchmarks.workflow_runs import WITH_PEAK_MB, timed, write_study
from cssam.inference.permute.jobs import run_shard
from cssam.inference.permute.plan import Capacity, plan_shards, read_works


def run() -> Iterator[Measurement]:
    seconds = {}
    for count in (10, 1000):
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            command = write_study(folder, studies.kidney(54_675), shards=count)
            timed([*command, "results/study/cache/prepared"])
            command.append("results/study/summary.tsv")
            plan = timed([*command, "--dry-run"]).seconds
            write_shards(folder / "results/study/cache", count)
            merge = timed([*WITH_PEAK_MB, *command])
        seconds[count] = plan + merge.seconds
        yield Measurement(f"plan {count:,} shards", plan, "s")
        yield Measurement(f"merge {count:,} shards", merge.seconds, "s")
        yield Measurement(f"memory to merge {count:,} shards", float(merge.lines[-1][1]), "MB")
    ratio = seconds[1000] / seconds[10]
    yield Measurement("plan and merge, 1,000 shards over 10", ratio, "x")


def write_shards(cache: Path, count: int) -> None:
    """In one process, as starting a thousand jobs is not what is measured."""
    works = read_works(cache / "prepared/work.json")
    (plan,) = plan_shards(works, cache / "shards", Capacity(1, on_cluster=False), count)
    for shard in plan.waiting:
        run_shard(cache / "prepared", shard, cache / "shards" / shard.name)
