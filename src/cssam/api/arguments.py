"""From the arguments of `analyze` to the `Study` that a config would give, and the tables."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cssam.api.columns import Columns, levels
from cssam.core.catalogue import TESTS
from cssam.core.config.consistency import check_study
from cssam.core.config.files import check_files
from cssam.core.config.refusals import advice, checked
from cssam.core.config.values import located
from cssam.core.dataset import Proportions
from cssam.core.errors import InputError
from cssam.core.names import fold
from cssam.core.settings import Study

PLACE = ("analyze",)
TABLE_KEYS = ("expression", "samples", "annotation", "transcripts", "markers", "signature")


class Request(NamedTuple):
    study: Study
    tables: dict[str, Any]
    """What stays in memory, by its key."""
    columns: Columns


def read_arguments(given: dict[str, Any], scratch: Path) -> Request:
    """Small tables are written to `scratch`, so that the files' own readers take them."""
    keys = {key: value for key, value in given.items() if value is not None}
    columns = Columns(keys.get("samples", getattr(keys.get("expression"), "obs", None)))
    _take_options(keys)
    _take_design(keys, columns)
    _refuse_unknown(keys)
    tables = _take_tables(keys)
    study = checked(Study, located(_as_files(keys, scratch), Path.cwd()), PLACE)
    if "expression" not in tables and not (study.geo or study.expression or study.cel):
        raise InputError("There is no data. Give `expression`, `geo` or `cel`.")
    check_study(study, PLACE, tuple(tables))
    check_files(study, PLACE, "the working directory")
    values = tables.get("expression")
    has_sheet = "samples" in tables or study.samples or study.geo
    if isinstance(values, pd.DataFrame) and not has_sheet and columns.describe_all(values.columns):
        tables["samples"] = pd.DataFrame(index=values.columns)

    stated = set(map(fold, [*study.categories, *study.numbers]))
    categories = [*study.categories, *(n for n in columns.categories if fold(n) not in stated)]
    return Request(study.model_copy(update={"categories": categories}), tables, columns)


def _take_options(keys: dict[str, Any]) -> None:
    for test, settings in keys.pop("options", {}).items():
        if test not in TESTS:
            raise InputError(f"`options` names no test '{test}'. {advice(str(test), TESTS)}")
        if settings and test not in Study.keys_known():
            raise InputError(f"The test {test} has no options. Remove it from `options`.")
        if settings and keys.setdefault(test, settings) != settings:
            raise InputError(f"`options` and `{test}` both give that test's settings. Keep one.")


def _take_design(keys: dict[str, Any], columns: Columns) -> None:
    if "groups" in keys:
        if "group" in keys:
            raise InputError("`groups` and `group` both give the groups. Keep one.")
        column = columns.one(keys.pop("groups"), "groups")
        keys["group"] = {"column": column, "reference": keys.pop("reference", None)}
    elif "reference" in keys:
        raise InputError("`reference` needs `groups`.")
    for key in keys.keys() & {"group", "contrasts", "select"}:
        keys[key] = levels(keys[key])
    keys["factors"] = columns.factors(keys.get("factors"))
    keys["covariates"] = columns.several(keys.get("covariates"), "covariates")
    keys["block"] = columns.one(keys.get("block"), "block")


def _refuse_unknown(keys: dict[str, Any]) -> None:
    known = [*Study.keys_known(), "groups", "reference", "options", "symbols", "threads"]
    for key in keys:
        if key not in known:
            raise InputError(f"`analyze` has no argument '{key}'. {advice(key, known)}")
    if "validate" in keys:
        raise InputError("`validate` writes files of its own. Put it in a config for `cssam run`.")


def _take_tables(keys: dict[str, Any]) -> dict[str, Any]:
    """Remove from the keys the large tables, which the steps take as they are."""
    tables = {}
    if _is_in_memory(keys.get("expression")):
        tables["expression"] = keys.pop("expression")
        if _is_in_memory(keys.get("samples")):
            tables["samples"] = keys.pop("samples")

    proportions = keys.get("proportions")
    if isinstance(proportions, pd.DataFrame | Proportions | str | os.PathLike):
        proportions = {"table": proportions}
    if isinstance(proportions, Mapping):
        keys["proportions"] = source = dict(proportions)
        if _is_in_memory(source.get("table")):
            tables["proportions"] = source.pop("table")
        elif _holds_cells(source.get("reference")):
            source["reference"] = dict(source["reference"])
            tables["cells"] = source["reference"].pop("expression")
    elif proportions is not None:
        raise InputError(
            "`proportions` should be a DataFrame of samples x cell types, or keys as in a config."
        )

    if _holds_cells(keys.get("profiles")):
        keys["profiles"] = dict(keys["profiles"])
        tables["profiles"] = keys["profiles"].pop("expression")
    elif _is_in_memory(keys.get("profiles")):
        tables["profiles"] = keys.pop("profiles")
    return tables


def _is_in_memory(value: Any) -> bool:
    return not isinstance(value, str | os.PathLike | Mapping | None)


def _holds_cells(reference: Any) -> bool:
    return isinstance(reference, Mapping) and hasattr(reference.get("expression"), "obs")


def _as_files(value: Any, scratch: Path, key: str = "") -> Any:
    if isinstance(value, Mapping):
        return {name: _as_files(inner, scratch, name) for name, inner in value.items()}
    if not isinstance(value, pd.DataFrame) or key not in TABLE_KEYS:
        return value
    path = Path(tempfile.mkdtemp(dir=scratch), f"{key}.tsv")
    value.to_csv(path, sep="\t", index=not isinstance(value.index, pd.RangeIndex))
    return path
