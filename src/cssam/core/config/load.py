"""From config files to the checked settings that the stages take."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cssam.core.config.consistency import check_config
from cssam.core.config.files import check_files
from cssam.core.config.refusals import checked
from cssam.core.config.text import read_yaml
from cssam.core.config.values import located
from cssam.core.errors import InputError
from cssam.core.settings import Config


def load_config(
    files: Sequence[Path], overrides: Mapping[str, Any] | None = None, folder: Path = Path()
) -> Config:
    """The files laid over one another and then `overrides`, checked.

    A path is taken from the folder of its file or, in `overrides`, from `folder`.
    """
    layers = [(read_yaml(file), file.parent) for file in files] + [(overrides or {}, folder)]
    given: dict[str, Any] = {}
    for layer, base in layers:
        _lay_over(given, located(layer, base))
    try:
        config = checked(Config, given)
        check_config(config)
        # Not the mirror: compute nodes read the config too, and need not see it.
        for name, study in config.datasets.items():
            check_files(study, ("datasets", name), "the config file")
    except InputError as error:
        names = ", ".join(map(str, files)) or "the config"
        raise InputError(f"Cannot use {names}. {error}") from error
    return config


def _lay_over(config: dict[str, Any], layer: Mapping[str, Any]) -> None:
    for key, value in layer.items():
        if isinstance(value, dict) and isinstance(config.get(key), dict):
            _lay_over(config[key], value)
        elif value is not None or key not in config:
            config[key] = value
