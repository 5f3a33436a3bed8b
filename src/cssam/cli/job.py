"""What every script runs inside: it logs the job's notes, its progress and why it failed."""

import gc
import os
import sys
import threading
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from cssam.cli.logs import FAILURE, PROGRESS, QUIET_JOBS
from cssam.core.errors import InputError

# Scripts import this first. Loading pandas and matplotlib then sets off far fewer collections.
gc.set_threshold(200_000)


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    with logged(snakemake.log[0]):
        yield


@contextmanager
def logged(log: str) -> Iterator[None]:
    """Send what a job prints to its log, and end it with a message if it fails."""
    with Path(log).open("w", buffering=1, encoding="utf-8") as file, redirect_stdout(file):
        try:
            yield
        except KeyboardInterrupt:
            sys.exit(130)
        except Exception as error:
            plain = isinstance(error, InputError | OSError)
            message = FAILURE + (str(error) if plain else f"a bug.\n{traceback.format_exc()}")
            print(message)
            sys.exit(1 if QUIET_JOBS in os.environ else message)


def log_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(note)


class ShardProgress:
    """Counts labellings from any thread, and logs the count every few seconds."""

    def __init__(self, seconds: float = 3) -> None:
        self._done, self._seconds, self._logged_at = 0, seconds, time.monotonic()
        self._lock = threading.Lock()

    def __call__(self, labellings: int) -> None:
        with self._lock:
            self._done += labellings
            if time.monotonic() - self._logged_at >= self._seconds:
                self._logged_at = time.monotonic()
                print(f"{self._done}{PROGRESS}")
