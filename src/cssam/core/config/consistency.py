"""The rules that tie a config's keys together, each with a message that a schema could not give."""

import re
from collections.abc import Mapping

from cssam.core.config.refusals import Place, refusal
from cssam.core.errors import name_some
from cssam.core.names import fold
from cssam.core.settings import Config, Paper, Reference, Settings, Study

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
    "profiles": ("proportions",),
    "contrasts": ("group",),
    "terms": ("formula",),
    "gene_sets": ("group", "factors", "formula"),
}
"""A key has no effect without one of these, so is refused rather than ignored."""

EXCLUSIVE = {
    ("expression", "table", "cel", "raw"): "the values",
    ("formula", "group"): "the design",
    ("formula", "factors"): "the design",
    ("formula", "contrasts"): "the design",
}


def check_config(config: Config) -> None:
    _check_names(list(config.datasets))
    for name, study in config.datasets.items():
        if not (study.geo or study.expression or study.cel):
            raise refusal(
                ["datasets", name], "there is no data. Give `geo`, `expression` or `cel`."
            )
        check_study(study, ("datasets", name))
    if config.paper:
        _check_paper(config.paper, config.datasets)


def check_study(study: Study, place: Place, in_memory: tuple[str, ...] = ()) -> None:
    """`in_memory` names the keys for which tables were handed over, in place of files."""
    _check_keys(study, place, in_memory)
    if both := [name for name in study.numbers if fold(name) in map(fold, study.categories)]:
        raise refusal(place, f"'{both[0]}' is among both `categories` and `numbers`. Keep one.")
    for name, factor in study.factors.items():
        if len(keys := list(factor.given())) > 1:
            raise refusal((*place, "factors", name), f"give only one of: {name_some(keys)}.")
    if study.proportions:
        sources = sum(key in study.proportions.given() for key in PROPORTION_SOURCES)
        if sources + ("proportions" in in_memory) != 1:
            problem = f"give exactly one of: {name_some(PROPORTION_SOURCES)}."
            raise refusal((*place, "proportions"), problem)
        _check_reference(study.proportions.reference, (*place, "proportions", "reference"))
    _check_reference(study.profiles, (*place, "profiles"))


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


def _check_keys(settings: Settings, place: Place, in_memory: tuple[str, ...] = ()) -> None:
    given = {*settings.given(), *in_memory}
    for keys, what in EXCLUSIVE.items():
        if len(both := [key for key in keys if key in given]) > 1:
            raise refusal(place, f"`{both[0]}` and `{both[1]}` both give {what}. Keep one.")
    for key, needed in NEEDS.items():
        if key in given and given.isdisjoint(needed):
            raise refusal(place, f"`{key}` needs `{'` or `'.join(needed)}`.")


def _check_reference(reference: Reference | str | None, place: Place) -> None:
    if isinstance(reference, Reference) and (reference.geo or reference.expression):
        _check_keys(reference, place)


def _check_paper(paper: Paper, datasets: Mapping[str, Study]) -> None:
    for role, needed in {"mixtures": ["validate"], "groups": ["group", "proportions"]}.items():
        name = getattr(paper, role)
        if name not in datasets:
            raise refusal(["paper", role], f"'{name}' is not one of: {name_some(datasets)}.")
        for key in needed:
            if key not in datasets[name].given():
                raise refusal(["paper", role], f"the dataset '{name}' needs `{key}`.")
    if not set(PAPER_TESTS) <= set(datasets[paper.groups].tests or PAPER_TESTS):
        raise refusal(["paper", "groups"], f"the figures need the tests {name_some(PAPER_TESTS)}.")
