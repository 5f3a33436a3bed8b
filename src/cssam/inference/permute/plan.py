"""Split a contrast's labellings into shards, around those that earlier runs have finished.

The workflow plans as it starts, when it knows how many jobs can run, so this imports nothing heavy.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

SHARD_NAME = re.compile(r"(0|[1-9]\d*)-([1-9]\d*)\.npz")

# A shard holds every labelling's scores, and a copy as it writes them.
MOST_SCORE_BYTES = 50_000_000


@dataclass(frozen=True)
class Work:
    """One contrast's labellings, and what each costs."""

    contrast: str
    key: str
    """A digest of the code, inputs and settings. Shards with one key are interchangeable."""
    size: int
    block: int
    seconds_per_labelling: float
    bytes_per_labelling: int


class Shard(NamedTuple):
    key: str
    start: int
    stop: int

    @classmethod
    def named(cls, wildcards: Mapping[str, str]) -> "Shard":
        return cls(wildcards["key"], int(wildcards["start"]), int(wildcards["stop"]))

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def name(self) -> str:
        return f"{self.key}/{self.start}-{self.stop}.npz"


@dataclass(frozen=True)
class Capacity:
    """Where the shards will run."""

    slots: int
    on_cluster: bool

    @property
    def start_seconds(self) -> float:
        """What a shard costs before its first labelling, scheduling included."""
        return 6.0 if self.on_cluster else 1.0

    def shard_count(self, seconds: float) -> int:
        """Whole rounds of shards, long enough to be worth starting and short enough to lose."""
        shortest, longest = (60, 1800) if self.on_cluster else (3, 600)
        rounds = int(seconds / (self.slots * longest)) + 1
        worthwhile = int(seconds / shortest)
        # Nobody knows how many nodes will be free, and an even count suits more numbers of them.
        return max(1, min(rounds * self.slots, worthwhile - worthwhile % 2))


@dataclass(frozen=True)
class Plan:
    work: Work
    finished: tuple[Shard, ...]
    waiting: tuple[Shard, ...]

    @property
    def shards(self) -> list[Shard]:
        return sorted(self.finished + self.waiting)

    @property
    def seconds(self) -> float:
        """The CPU time still to spend."""
        return sum(shard.size for shard in self.waiting) * self.work.seconds_per_labelling


def write_works(path: Path, works: Sequence[Work]) -> None:
    path.write_text(json.dumps([asdict(work) for work in works], indent=1))


def read_works(path: Path) -> list[Work]:
    return [Work(**fields) for fields in json.loads(path.read_text())]


def plan_shards(
    works: Sequence[Work], folder: Path, capacity: Capacity, count: int | None = None
) -> list[Plan]:
    """Keep the shards in `folder`, and plan the rest. `count` is the shards in a whole contrast."""
    finished = [_best_cover(_stored_shards(folder, work)) for work in works]
    gaps = [list(_gaps(work, shards)) for work, shards in zip(works, finished, strict=True)]
    seconds = sum(
        gap.size * work.seconds_per_labelling
        for work, own in zip(works, gaps, strict=True)
        for gap in own
    )
    shard_seconds = seconds / capacity.shard_count(seconds)
    plans = []
    for work, done, own in zip(works, finished, gaps, strict=True):
        length = work.size / count if count else shard_seconds / work.seconds_per_labelling
        waiting = (shard for gap in own for shard in _split(gap, length, work))
        plans.append(Plan(work, done, tuple(waiting)))
    return plans


def _stored_shards(folder: Path, work: Work) -> list[Shard]:
    names = (SHARD_NAME.fullmatch(path.name) for path in (folder / work.key).glob("*.npz"))
    shards = (Shard(work.key, int(name[1]), int(name[2])) for name in names if name)
    return [shard for shard in shards if shard.start < shard.stop <= work.size]


def _best_cover(shards: list[Shard]) -> tuple[Shard, ...]:
    """The disjoint shards that cover most. Runs with other settings leave overlapping ones."""
    shards = sorted(shards, key=lambda shard: (shard.stop, shard.start))
    stops = [shard.stop for shard in shards]
    before = [bisect_right(stops, shard.start) for shard in shards]
    covered = [0]
    for shard, earlier in zip(shards, before, strict=True):
        covered.append(max(covered[-1], covered[earlier] + shard.size))
    chosen, place = [], len(shards)
    while place:
        if covered[place] == covered[place - 1]:
            place -= 1
        else:
            chosen.append(shards[place - 1])
            place = before[place - 1]
    return tuple(reversed(chosen))


def _gaps(work: Work, finished: Sequence[Shard]) -> Iterator[Shard]:
    edges = [0, *(edge for shard in finished for edge in (shard.start, shard.stop)), work.size]
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        if start < stop:
            yield Shard(work.key, start, stop)


def _split(gap: Shard, length: float, work: Work) -> list[Shard]:
    longest = max(MOST_SCORE_BYTES // work.bytes_per_labelling - work.block, 1)
    pieces = min(max(round(gap.size / length), -(-gap.size // longest)), gap.size)
    unit = work.block if gap.size >= pieces * work.block else 1
    cuts = [(gap.start + gap.size * piece // pieces) // unit * unit for piece in range(1, pieces)]
    return [Shard(gap.key, *edges) for edges in pairwise([gap.start, *cuts, gap.stop])]
