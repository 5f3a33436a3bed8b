"""Give a config's values the types, paths and defaults that the schema states, and check them."""

import copy
import difflib
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from cssam.core.errors import InputError, name_some
from cssam.core.shipped import ROOT

Place = tuple[str, ...]
"""The keys that lead to a value."""

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
WHOLE_NUMBER = re.compile(r"(?P<digits>\d{1,3}([,_]\d{3}){1,9}|\d{1,30})([eE]\+?(?P<zeros>\d\d?))?")
DECIMAL = re.compile(r"\d*\.?\d+([eE][-+]?\d+)?")
KINDS = {
    "object": "keys with values",
    "array": "a list",
    "string": "one piece of text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


@cache
def config_schema() -> dict[str, Any]:
    text = (ROOT / "workflow/schemas/config.schema.yaml").read_bytes()
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def dataset_keys() -> list[str]:
    return list(config_schema()["properties"]["datasets"]["additionalProperties"]["properties"])


def refusal(place: Iterable[object], problem: str) -> InputError:
    return InputError(f"In `{'.'.join(map(str, place)) or 'the top level'}`: {problem}")


def interpret(value: Any, schema: Mapping[str, Any], folder: Path, place: Place = ()) -> Any:
    """`value` with the schema's types, and its paths taken from `folder`."""
    kind = schema["type"]
    if kind == "object" and (value is None or isinstance(value, Mapping)):
        return _interpret_keys(value or {}, schema, folder, place)
    if kind == "array" and not isinstance(value, Mapping):
        items = value if isinstance(value, list | tuple) else [value]
        return [interpret(item, schema["items"], folder, place) for item in items]
    if value is None or isinstance(value, Mapping | list) or kind == "object":
        raise refusal(place, _expectation(schema))
    if isinstance(value, bool) and kind != "boolean":
        raise refusal(place, "YAML read this value as true or false. Put it in quotes.")
    try:
        return _interpret_text(str(value).strip(), schema, folder)
    except (OSError, RuntimeError, ValueError) as error:
        raise refusal(place, f"{value!r} is not a usable path: {error}") from error


def _interpret_keys(
    given: Mapping[Any, Any], schema: Mapping[str, Any], folder: Path, place: Place
) -> dict[str, Any]:
    known = schema.get("properties", {})
    for key in given:
        if known and key not in known:
            raise refusal(place, f"there is no key '{key}'. {_key_advice(str(key), known)}")
    return {
        str(key): interpret(
            value, known.get(key) or schema["additionalProperties"], folder, (*place, str(key))
        )
        for key, value in given.items()
        if value is not None or not known  # a key left empty takes its default
    }


def _interpret_text(text: str, schema: Mapping[str, Any], folder: Path) -> Any:
    kind = schema["type"]
    if "integer" in kind and (number := WHOLE_NUMBER.fullmatch(text)):
        return int(re.sub("[,_]", "", number["digits"])) * 10 ** int(number["zeros"] or 0)
    if kind == "number" and DECIMAL.fullmatch(text):
        return float(text)
    if kind == "boolean":
        return BOOLEANS.get(text.lower(), text)
    if "enum" in schema:
        return text.lower()
    if schema.get("format") == "path" and not re.search(schema.get("not_a_path", "^$"), text):
        return str((folder / Path(text).expanduser()).resolve())
    return text


def check_values(config: Mapping[str, Any]) -> None:
    validator = jsonschema.Draft202012Validator(config_schema())
    for error in validator.iter_errors(config):
        schema: Any = error.schema
        if error.validator == "required":
            key = next(key for key in schema["required"] if key not in error.instance)
            problem = f"`{key}` is missing. {schema['properties'][key]['description']}"
        elif error.validator == "enum":
            problem = f"'{error.instance}' is no choice. {_advice(error.instance, schema['enum'])}"
        elif error.validator in ("type", "pattern"):
            problem = f"'{error.instance}' does not fit: {_expectation(schema)}"
        else:
            problem = f"{error.message}."
        raise refusal(error.absolute_path, problem)


def fill_defaults(value: Any, schema: Mapping[str, Any]) -> None:
    if isinstance(value, dict):
        known = schema.get("properties", {})
        for key in known:
            if "default" in known[key]:
                value.setdefault(key, copy.copy(known[key]["default"]))
        for key, inner in value.items():
            fill_defaults(inner, known.get(key) or schema["additionalProperties"])


def _expectation(schema: Mapping[str, Any]) -> str:
    kind = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
    keys = f" ({name_some(schema['properties'])})" if "properties" in schema else ""
    return f"expected {KINDS[kind]}{keys}. {schema.get('description', '')}".strip()


def _key_advice(key: str, known: Mapping[str, Any]) -> str:
    if key in dataset_keys():
        return "It belongs directly under a dataset's name: check its indent."
    if key in config_schema()["properties"]:
        return "It belongs at the top level: remove its indent."
    return _advice(key, known)


def _advice(wrong: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(wrong.lower(), list(choices), n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Use one of: {name_some(choices, 40)}."
