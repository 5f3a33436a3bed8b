"""What the permutations will cost, in words. docs/cluster.md checks the model against real runs."""

import heapq
from collections.abc import Sequence
from decimal import Decimal

from cssam.inference.permute.plan import Capacity, Plan

LONG_SECONDS = 3600
_UNITS = (("years", 365 * 86400), ("days", 86400), ("hours", 3600), ("minutes", 60))


def expected_seconds(plans: Sequence[Plan], capacity: Capacity) -> float:
    """Wall time of the waiting shards, if each takes the first slot that falls free."""
    free_at = [0.0] * capacity.slots
    for plan in plans:
        for shard in plan.waiting:
            seconds = capacity.start_seconds + plan.work.seconds(shard)
            heapq.heapreplace(free_at, free_at[0] + seconds)
    return max(free_at)


def describe_cost(plans: Sequence[Plan], capacity: Capacity) -> str:
    waiting = [shard for plan in plans for shard in plan.waiting]
    reused = sum(shard.size for plan in plans for shard in plan.finished)
    at_once = min(capacity.slots, len(waiting))
    wall = expected_seconds(plans, capacity)
    text = (
        f"{sum(shard.size for shard in waiting):,} relabellings to run"
        + (f" ({reused:,} more are done)" if reused else "")
        + f" in {len(waiting):,} shard{'s' if len(waiting) > 1 else ''}: "
        f"about {core_time(sum(plan.seconds for plan in plans))}, "
        f"or {duration(wall)} with {at_once:,} running at a time."
    )
    if wall > LONG_SECONDS and not capacity.on_cluster:
        text += " To be done sooner, stop now and lower `permutations` or add --profile slurm."
    return text


def duration(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= 1.5 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"


def core_time(seconds: float | Decimal) -> str:
    """A Decimal serves where an enumeration is too large for a float."""
    if seconds < LONG_SECONDS:
        return duration(float(seconds)).replace(" ", " core-")
    hours = seconds / 3600
    return f"{hours:{'.1f' if hours < 10 else ',.0f' if hours < 1e12 else '.1e'}} core-hours"
