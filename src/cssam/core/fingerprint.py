"""Digests of code, so that whatever is cached follows the code that made it, and nothing else."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from cssam.core.catalogue import TESTS
from cssam.shipped import LIBRARY, ROOT

# Patterns, because parsing the whole library would slow every start by half a second.
# A test holds them to Python's own parser, on every file.
STRING = r'"""(?s:.*?)"""|"(?:[^"\\\n]++|\\.)*+"|' + r"'(?:[^'\\\n]++|\\.)*+'"
CODE = re.compile(
    r'(?<![(\[,\s])\s*\n *r?"""(?s:.*?)"""'  # a docstring
    r"| *#.*"
    rf"""|((?:\n *(?=[^\s#]))?(?:[^\s"'#]++| ++(?!#)|{STRING})++)"""
)
IMPORT = re.compile(r"(?:from|import) cssam\.([\w.]+)(?: import (\([^)]*\)|.*))?")
LOADS_TESTS = 'import_module(f"cssam.methods.'
TABLE_OF_TESTS = re.compile(r"(?ms)^TESTS\b.*?^\}")


def code_fingerprint(*sources: Path, tests: Iterable[str] | None = None) -> str:
    """A digest of source files, and of all of this library and its resources that they reach.

    Comments, docstrings, dates and the library's place play no part. With `tests`, neither do the
    other tests, nor the catalogue's list of them.
    """
    names = tuple(TESTS if tests is None else tests)
    files = reached_files(*sources, tests=names)
    if tests is not None:
        files |= reached_files(*_files_of_tests(names), tests=names)
    digests = sorted(_digest(path, tests is None) for path in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


def reached_files(*sources: Path, tests: Iterable[str] = TESTS) -> set[Path]:
    reached, waiting = set(), list(sources)
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            if path.suffix == ".py":
                waiting += _used_by(path)
                waiting += _files_of_tests(tests) if LOADS_TESTS in bare_code(path) else []
    return reached


@cache
def bare_code(path: Path) -> str:
    """Without comments, docstrings and blank lines."""
    return "".join(CODE.findall("\n" + path.read_text(encoding="utf-8")))


@cache
def _digest(path: Path, with_table_of_tests: bool) -> bytes:
    if path.suffix != ".py":
        return hashlib.sha256(path.read_bytes()).digest()
    code = bare_code(path)
    if path == LIBRARY / "core/catalogue.py" and not with_table_of_tests:
        code = TABLE_OF_TESTS.sub("", code)
    return hashlib.sha256(code.encode()).digest()


def _files_of_tests(names: Iterable[str]) -> list[Path]:
    return [file for name in names for file in _files_of(f"methods.{name}")]


@cache
def _used_by(path: Path) -> tuple[Path, ...]:
    code = bare_code(path)
    used = [file for module in _imported_in(code) for file in _files_of(module)]
    used += [file for file in _resources() if file.name in code]
    if re.search(r"\n(from|import) jinja2", code):
        used += [part for part in path.parent.glob("templates/**/*") if part.is_file()]
    return tuple(used)


def _imported_in(code: str) -> Iterator[str]:
    """Wherever they stand, so in functions and after `lazy` too. A name may be a module."""
    for module, names in IMPORT.findall(code):
        yield module
        if any(file.stem == "__init__" for file in _files_of(module)):
            yield from (f"{module}.{name}" for name in re.findall(r"\w+", names))


@cache
def _files_of(module: str) -> tuple[Path, ...]:
    place = f"{LIBRARY}/{module.replace('.', '/')}"
    return tuple(map(Path, filter(os.path.isfile, (f"{place}.py", f"{place}/__init__.py"))))


@cache
def _resources() -> tuple[Path, ...]:
    return tuple(file for file in (ROOT / "resources").glob("*.*") if file.suffix != ".md")
