"""The rules that tie a config's keys together, each with a message that a schema could not give."""

import re
from collections.abc import Mapping
from typing import Any

from cssam.core.config.schema import Place, refusal
from cssam.core.errors import name_some

DATASET_NAME = re.compile(r"\w([\w.-]{0,98}\w)?")
RESERVED_NAMES = ("paper", "slides")
PROPORTION_SOURCES = ("columns", "table", "parse", "markers", "signature", "reference")
PAPER_TESTS = ("whole_tissue", "cell_type", "adjusted", "omnibus")

NEEDS = {
    "platform": ("geo",),
    "table": ("geo",),
    "raw": ("geo",),
    "sheet": ("expression", "table"),
    "layout": ("cel", "raw"),
    "validate": ("proportions",),
    "contrasts": ("group",),
}
"""A key has no effect without one of these, so is refused rather than ignored."""

EXCLUSIVE = ("expression", "table", "cel", "raw")


def is_compared(settings: Mapping[str, Any]) -> bool:
    """Whether a dataset has groups to test, or stops at its quality report."""
    return bool(settings.get("group") or settings.get("factors"))


def check_consistency(config: Mapping[str, Any]) -> None:
    _check_names(list(config["datasets"]))
    for name, settings in config["datasets"].items():
        place = ("datasets", name)
        if not any(settings.get(key) for key in ("geo", "expression", "cel")):
            raise refusal(place, "there is no data. Give `geo`, `expression` or `cel`.")
        _check_keys(settings, place)
        if "proportions" in settings:
            _check_proportions(settings["proportions"], (*place, "proportions"))
    if "paper" in config:
        _check_paper(config["paper"], config["datasets"])


def _check_names(names: list[str]) -> None:
    # Some file systems ignore case.
    folders = [*RESERVED_NAMES, *(name.casefold() for name in names)]
    for name in names:
        if not DATASET_NAME.fullmatch(name):
            raise refusal(
                ["datasets"],
                f"'{name}' cannot name a folder. Use up to 100 letters, digits and _, with - or . "
                "only between them.",
            )
        if folders.count(name.casefold()) > 1:
            raise refusal(["datasets"], f"the folder results/{name} is taken. Use another name.")


def _check_keys(settings: Mapping[str, Any], place: Place) -> None:
    for key, needed in NEEDS.items():
        if settings.get(key) and not any(settings.get(other) for other in needed):
            raise refusal(place, f"`{key}` needs `{'` or `'.join(needed)}`.")
    if len(given := [key for key in EXCLUSIVE if settings.get(key)]) > 1:
        raise refusal(place, f"`{given[0]}` and `{given[1]}` both give the values. Keep one.")


def _check_proportions(proportions: Mapping[str, Any], place: Place) -> None:
    if sum(key in proportions for key in PROPORTION_SOURCES) != 1:
        raise refusal(place, f"give exactly one of: {name_some(PROPORTION_SOURCES)}.")
    if {"geo", "expression"} & proportions.get("reference", {}).keys():
        _check_keys(proportions["reference"], (*place, "reference"))


def _check_paper(paper: Mapping[str, str], datasets: Mapping[str, Any]) -> None:
    for role, needed in {"mixtures": ["validate"], "groups": ["group", "proportions"]}.items():
        name = paper[role]
        if name not in datasets:
            raise refusal(["paper", role], f"'{name}' is not one of: {name_some(datasets)}.")
        for key in needed:
            if key not in datasets[name]:
                raise refusal(["paper", role], f"the dataset '{name}' needs `{key}`.")
    if not set(PAPER_TESTS) <= set(datasets[paper["groups"]].get("tests", PAPER_TESTS)):
        raise refusal(["paper", "groups"], f"the figures need the tests {name_some(PAPER_TESTS)}.")
