"""From config files to the checked settings that the stages take."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from cssam.core.config.consistency import check_consistency
from cssam.core.config.schema import (
    Place,
    check_values,
    config_schema,
    fill_defaults,
    interpret,
    refusal,
)
from cssam.core.config.text import read_yaml
from cssam.core.errors import InputError


def load_config(
    files: Sequence[Path], overrides: Mapping[str, Any] | None = None, folder: Path = Path()
) -> dict[str, Any]:
    """The files laid over one another and then `overrides`, checked and with defaults filled.

    A path is taken from the folder of its file or, in `overrides`, from `folder`.
    """
    layers = [(read_yaml(file), file.parent) for file in files] + [(overrides or {}, folder)]
    config: dict[str, Any] = {}
    try:
        for layer, base in layers:
            _lay_over(config, interpret(layer, config_schema(), base))
        check_values(config)
        fill_defaults(config, config_schema())
        check_consistency(config)
        _check_files(config)
    except InputError as error:
        names = ", ".join(map(str, files)) or "the config"
        raise InputError(f"Cannot use {names}. {error}") from error
    return config


def own_files(settings: Mapping[str, Any]) -> list[Path]:
    """The user's files that a dataset names, with a folder's files in place of the folder."""
    schema = config_schema()["properties"]["datasets"]["additionalProperties"]
    files: list[Path] = []
    for _, path in _paths(settings, schema, ()):
        files += sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    return files


def _lay_over(config: dict[str, Any], layer: Mapping[str, Any]) -> None:
    for key, value in layer.items():
        if isinstance(value, dict) and key in config:
            _lay_over(config[key], value)
        else:
            config[key] = value


def _check_files(config: Mapping[str, Any]) -> None:
    # Not the mirror: compute nodes read the config too, and need not see it.
    for place, path in _paths(config["datasets"], config_schema()["properties"]["datasets"], ()):
        if not os.path.exists(path):  # noqa: PTH110 (pathlib raises on a forbidden folder)
            problem = f"{path} does not exist. Paths are relative to the config file."
            raise refusal(("datasets", *place), problem)


def _paths(value: Any, schema: Mapping[str, Any], place: Place) -> Iterator[tuple[Place, Path]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            rule = schema.get("properties", {}).get(key) or schema["additionalProperties"]
            yield from _paths(inner, rule, (*place, key))
    elif schema.get("format") == "path" and Path(value).is_absolute():
        yield place, Path(value)
