"""Write a file so that readers see all of it or none."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cssam.core.errors import InputError


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """A scratch path beside `target`, which replaces it if the block ends well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # The name ends as the target's does, since writers choose a format by the suffix.
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}.{target.name}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def require_writable(*folders: Path) -> None:
    """Refuse folders that can be neither written in nor made."""
    for folder in map(Path.absolute, folders):
        nearest = next(filter(os.path.exists, [folder, *folder.parents]))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            cause = "it is read-only" if nearest.is_dir() else "it is a file"
            raise InputError(f"Cannot write to {nearest}: {cause}. Name another folder with -d.")
