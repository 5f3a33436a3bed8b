"""Which labellings a test sees. They come in chunks of a fixed size, whatever the shards."""

CHUNK = 100

ALWAYS_SEEN = 1_000
"""A costly test sees this many random labellings, and after them one chunk in `_THINNING`."""
_THINNING = 100


def sees_chunk(chunk: int, thinned: bool) -> bool:
    return not thinned or chunk * CHUNK < ALWAYS_SEEN or chunk % _THINNING == 0


def count_seen(stop: int, thinned: bool) -> int:
    """How many of the labellings before `stop`."""
    if not thinned or stop <= ALWAYS_SEEN:
        return stop
    periods, rest = divmod(stop, _THINNING * CHUNK)
    return ALWAYS_SEEN + (periods - 1) * CHUNK + min(rest, CHUNK)
