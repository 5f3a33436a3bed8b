"""Digests of code, so that whatever is cached follows the code that made it."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from cssam.core.shipped import LIBRARY, ROOT

# A pattern, because parsing the whole library would slow every start by a third of a second.
IMPORT = re.compile(rb"^ *(?:from|import) cssam([\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)
PAGE_PARTS = ("*.html", "*.j2", "*.css", "*.js")


def code_fingerprint(source: Path) -> str:
    """A digest of a source file and of all of this library that it reaches through imports.

    It depends on content alone, so reinstalling or moving the library leaves it the same.
    """
    digests = sorted(hashlib.sha256(_content(path)).digest() for path in reached_files(source))
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


def reached_files(source: Path) -> set[Path]:
    reached, waiting = set(), [source]
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            waiting.extend(_used_by(path))
    return reached


@cache
def _content(path: Path) -> bytes:
    return path.read_bytes()


@cache
def _used_by(path: Path) -> tuple[Path, ...]:
    if path.suffix != ".py":
        return ()
    if path == LIBRARY / "core/shipped.py":
        return tuple((ROOT / "resources").glob("*.tsv"))
    used = list(_imported_by(path))
    if b"jinja2" in _content(path) and path.parent != LIBRARY:
        used += [part for pattern in PAGE_PARTS for part in path.parent.rglob(pattern)]
    return tuple(used)


def _imported_by(path: Path) -> Iterator[Path]:
    for module, names in IMPORT.findall(_content(path)):
        place = LIBRARY.joinpath(*module.decode().split("."))
        for candidate in [place, *(place / name for name in re.findall(r"\w+", names.decode()))]:
            files = (candidate.with_suffix(".py"), candidate / "__init__.py")
            yield from filter(Path.is_file, files)
