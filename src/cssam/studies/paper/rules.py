"""What it takes for a measured number to agree with what the paper states."""

from collections.abc import Callable
from typing import NamedTuple

CORRELATION_TOLERANCE = 0.02
COUNT_TOLERANCE = 0.25
EQUAL, BOUND = "equal", "meets the bound"
"""The rules that add nothing to what the paper states."""


class Statement(NamedTuple):
    paper: str
    rule: str
    holds: Callable[[float], bool]


def exactly(stated: int) -> Statement:
    return Statement(str(stated), EQUAL, lambda measured: measured == stated)


def at_least(bound: float) -> Statement:
    return Statement(f"at least {bound}", BOUND, lambda measured: measured >= bound)


def at_most(bound: float) -> Statement:
    return Statement(f"at most {bound}", BOUND, lambda measured: measured <= bound)


def above(bound: float) -> Statement:
    return Statement(f"above {bound}", BOUND, lambda measured: measured > bound)


def correlation_near(stated: float) -> Statement:
    rule = f"within {CORRELATION_TOLERANCE}"
    return Statement(str(stated), rule, lambda r: abs(r - stated) <= CORRELATION_TOLERANCE)


def count_near(stated: int) -> Statement:
    rule = f"within {COUNT_TOLERANCE:.0%}"
    return Statement(str(stated), rule, lambda n: abs(n - stated) <= COUNT_TOLERANCE * stated)


# Where the paper gives words and no number, the reading is ours.
SMALL_FRACTION = Statement("a small fraction", "under 0.1", lambda share: share < 0.1)
MOST = Statement("most", "over 0.5", lambda share: share > 0.5)
SOME = Statement("some", "at least 1", lambda count: count >= 1)
