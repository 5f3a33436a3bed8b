import time

import pytest

from cssam.cli.job import ShardProgress, logged
from cssam.cli.logs import QUIET_JOBS, failure_in
from cssam.cli.progress import PermutationProgress
from cssam.core.errors import InputError
from cssam.inference.permute.plan import Part, Plan, Shard, Work


def fail(log, error):
    with pytest.raises(SystemExit) as ending, logged(log):
        print("A note.")
        raise error
    return ending.value.code


def test_bad_input_is_a_message_and_a_bug_is_a_traceback(tmp_path, monkeypatch):
    log = tmp_path / "job.log"
    monkeypatch.delenv(QUIET_JOBS, raising=False)
    assert fail(log, InputError("Mend this.")) == "Error: Mend this."
    assert failure_in(log) == "Mend this."
    monkeypatch.setenv(QUIET_JOBS, "1")
    assert fail(log, KeyError("lost")) == 1
    assert "Traceback" in failure_in(log)


def test_time_left_counts_finished_and_running_shards(tmp_path):
    shards = [Shard("a", start, start + 1000) for start in range(0, 4000, 1000)]
    progress = PermutationProgress(
        [Plan(Work("x", (Part("a", 0, 4000, False, 1, 8, 1),)), (), tuple(shards))]
    )
    for shard in shards[:2]:
        progress.start(shard, tmp_path / f"{shard.start}.log")
    assert progress.report(time.monotonic()) == ""
    assert "waiting" in progress.report(time.monotonic() + 30)

    progress.finish(shards[0])
    assert progress.report(time.monotonic() + 900) == "25% permuted"
    with logged(tmp_path / "1000.log"):
        count = ShardProgress(seconds=0)
        count(500)
        count(100)
    assert progress.report(time.monotonic() + 1500) == "40% permuted, about 40 minutes left"
    assert not progress.is_done
