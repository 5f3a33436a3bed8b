"""Read a large file by lines, unpacked and within the limits, without holding all of it."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from cssam.io.limits import MAX_BYTES, unpacked_chunks


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.current = chunks, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self.current.readinto(buffer):
            return count
        self.current = io.BytesIO(next(self.chunks, b""))
        return self.current.readinto(buffer)

    def readall(self) -> bytes:
        return b"".join([self.current.read(), *self.chunks])


def open_unpacked(path: Path, limit: int = MAX_BYTES) -> IO[bytes]:
    return io.BufferedReader(_Chunks(unpacked_chunks(path, limit)), 1 << 16)
