"""Write a file so that readers see all of it or none."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
