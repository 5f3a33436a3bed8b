"""How far a dataset's permutations have come, and the time that is left."""

import time
from collections.abc import Iterable
from pathlib import Path

from cssam.cli.logs import labellings_done
from cssam.inference.permute.cost import duration
from cssam.inference.permute.plan import Plan, Shard

_FIRST_REPORT_SECONDS = 10
_LONGEST_SILENCE_SECONDS = 300


class PermutationProgress:
    """Measured in CPU time, since the labellings of different contrasts differ in cost."""

    def __init__(self, plans: Iterable[Plan]) -> None:
        self._seconds_each = {
            shard: plan.work.seconds(shard) / shard.size for plan in plans for shard in plan.waiting
        }
        self._total = sum(shard.size * each for shard, each in self._seconds_each.items())
        self._running: dict[Shard, Path] = {}
        self._finished = 0.0
        self._first_seen: tuple[float, float] | None = None
        self._began = self._reported_at = time.monotonic()

    def start(self, shard: Shard, log: Path) -> None:
        self._running[shard] = log

    def finish(self, shard: Shard) -> None:
        self._running.pop(shard, None)
        self._finished += shard.size * self._seconds_each.pop(shard, 0)

    @property
    def is_done(self) -> bool:
        return not self._seconds_each

    def report(self, now: float) -> str:
        """A line if one is due. They come more rarely as a run goes on."""
        elapsed = now - self._began
        silence = min(max(_FIRST_REPORT_SECONDS, elapsed / 5), _LONGEST_SILENCE_SECONDS)
        if not self._running or now - self._reported_at < silence:
            return ""
        self._reported_at = now
        partial = sum(
            labellings_done(log) * self._seconds_each.get(shard, 0)
            for shard, log in self._running.items()
        )
        if not (done := self._finished + partial):
            return "waiting for the first shard"
        line = f"{int(100 * done / self._total)}% permuted"
        # The rate is taken from the first progress seen, since the wait before it will not recur.
        then, done_then = self._first_seen = self._first_seen or (now, done)
        if done > done_then:
            left = (now - then) * (self._total - done) / (done - done_then)
            line += f", about {duration(left)} left"
        return line
