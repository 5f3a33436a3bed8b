"""The user's own files that a study names."""

import os
from collections.abc import Iterator
from pathlib import Path

from cssam.core.config.refusals import Place, refusal
from cssam.core.config.values import AsPath
from cssam.core.settings import Settings


def files_at(path: Path) -> list[Path]:
    """A file itself, or else the files in a folder or those that a pattern matches, sorted."""
    # os.path, since pathlib raises on a forbidden folder.
    if os.path.exists(path):  # noqa: PTH110
        return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    # The folders that exist are no part of the pattern, whatever their names hold.
    start = next((each for each in path.parents if os.path.isdir(each)), Path())  # noqa: PTH112
    matches = sorted(start.glob(str(path.relative_to(start))))
    return [file for match in matches if match.exists() for file in files_at(match)]


def own_files(settings: Settings) -> list[Path]:
    return [file for _, path in named_paths(settings) for file in files_at(path)]


def check_files(settings: Settings, place: Place, relative_to: str) -> None:
    for keys, path in named_paths(settings, place):
        if not os.path.exists(path) and not (keys[-1] == "expression" and files_at(path)):  # noqa: PTH110
            raise refusal(keys, f"{path} does not exist. Paths are relative to {relative_to}.")


def named_paths(settings: Settings, place: Place = ()) -> Iterator[tuple[Place, Path]]:
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if isinstance(value, Settings):
            yield from named_paths(value, (*place, name))
        elif value and any(isinstance(mark, AsPath) for mark in field.metadata):
            for path in map(Path, value if isinstance(value, list) else [value]):
                if path.is_absolute():  # as an address, or the word `blood`, is not
                    yield (*place, name), path
