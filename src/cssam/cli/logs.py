"""Read what a job has written to its log: its progress, and why it failed."""

import re
from pathlib import Path

QUIET_JOBS = "CSSAM_TERMINAL"
"""Set in the environment when the terminal will show a failure, so that the job need not."""

RARE_COLLECTIONS = 200_000
"""Loading large libraries makes many objects and little garbage, so it is seldom collected."""

FAILURE = "Error: "
PROGRESS = " relabellings done"
_PROGRESS_LINE = re.compile(rf"^(\d+){PROGRESS}", re.MULTILINE)


def read_log(log: Path) -> str:
    """Empty until the job has started."""
    return log.read_text(encoding="utf-8", errors="replace") if log.is_file() else ""


def failure_in(log: Path) -> str:
    _, mark, cause = f"\n{read_log(log)}".partition(f"\n{FAILURE}")
    return cause.strip() if mark else ""


def labellings_done(log: Path) -> int:
    return max(map(int, _PROGRESS_LINE.findall(read_log(log))), default=0)
