"""The config's JSON schema. `make schema` writes it, and the defaults in the key reference."""

import re
from functools import cache
from typing import Any

import yaml
from pydantic.json_schema import GenerateJsonSchema

from cssam.core.settings import Config
from cssam.shipped import ROOT

SCHEMA_FILE = ROOT / "workflow/schemas/config.schema.yaml"
KEY_REFERENCE = ROOT / "config/README.md"
HEADING = """\
# Written by `make schema` from src/cssam/core/settings.py. config/README.md explains every key.
# One value may stand wherever a list is asked for, and a key left empty takes its default.
"""


class _Plain(GenerateJsonSchema):
    """Without titles, and without None, which only means that a key is left out."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> dict[str, Any]:
        found = super().default_schema(schema)
        return {key: value for key, value in found.items() if value is not None}


@cache
def config_schema() -> dict[str, Any]:
    return {"$schema": _Plain.schema_dialect, **Config.model_json_schema(schema_generator=_Plain)}


def schema_text() -> str:
    return HEADING + yaml.safe_dump(config_schema(), sort_keys=False, width=100)


def with_defaults(key_reference: str) -> str:
    """The text with the default of each key in the second column of its row."""
    for part in config_schema()["$defs"].values():
        for key, rule in part["properties"].items():
            if "default" in rule:
                default = yaml.safe_dump(rule["default"]).splitlines()[0]
                row = rf"(?m)^(\| `{key}` \| )`[^`]*`(?= \|.*\|$)"
                key_reference = re.sub(row, rf"\1`{default}`", key_reference)
    return key_reference


if __name__ == "__main__":
    SCHEMA_FILE.write_text(schema_text(), encoding="utf-8")
    KEY_REFERENCE.write_text(with_defaults(KEY_REFERENCE.read_text("utf-8")), encoding="utf-8")
