"""The error that users are shown as a message, with no traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something that the user can mend. The message names the file, the cause and the remedy."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the program with a message alone, for a fault that is no bug."""
    try:
        yield
    except (InputError, OSError) as error:
        raise SystemExit(f"Error: {error}") from None


def name_some(names: Iterable[object], most: int = 8) -> str:
    """List names for a message, without letting a long list bury it."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
