"""How to follow jobs on this Slurm cluster. The shipped profile asks here."""

import re
import subprocess

from cssam.core.errors import InputError

# While no job ends, Snakemake's plugin looks ever more rarely, down to once in 180 s.
LEAST_JOB_AGE = 200


def status_command() -> str:
    """squeue, if it lists ended jobs for long enough. With sacct the plugin misses a cancelling."""
    stated = re.search(r"MinJobAge\s*= (\d+)", _output("scontrol", "show", "config") or "")
    age = int(stated[1]) if stated else LEAST_JOB_AGE
    if age == 0 or age >= LEAST_JOB_AGE:  # 0 means for ever
        return "squeue"
    if _output("sacct", "--noheader", "--starttime=now") is not None:
        return "sacct"
    raise InputError(
        f"This cluster forgets a job {age} s after it ends and keeps no accounts, so a run could "
        f"wait for ever. Ask for a MinJobAge of {LEAST_JOB_AGE} or more, or run cssam without "
        "--profile inside one job."
    )


def _output(*command: str) -> str | None:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except OSError, subprocess.CalledProcessError:
        return None
