"""The kinds of value that settings have, read as people type them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

ADDRESS = r"[A-Za-z]+://.*"
WHOLE_NUMBER = re.compile(r"(?P<digits>\d{1,3}([,_]\d{3}){1,9}|\d{1,30})([eE]\+?(?P<zeros>\d\d?))?")


class Located(str):
    """Text that knows the folder of the file it stood in, in case it is a path."""

    folder: Path


def located(value: Any, folder: Path) -> Any:
    """A copy in which every piece of text remembers `folder`."""
    if isinstance(value, Mapping):
        return {str(key): located(inner, folder) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [located(inner, folder) for inner in value]
    if isinstance(value, str | Path):
        value = Located(value)
        value.folder = folder
    return value


def _text(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("YAML read this value as true or false. Put it in quotes.")
    return str(value).strip() if value is not None and _is_single(value) else value


def _is_single(value: Any) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def _choice(value: Any) -> Any:
    return text.lower() if isinstance(text := _text(value), str) else value


def _whole(value: Any) -> Any:
    if number := WHOLE_NUMBER.fullmatch(str(text := _choice(value))):
        return int(re.sub("[,_]", "", number["digits"])) * 10 ** int(number["zeros"] or 0)
    return text


def _listed(value: Any) -> Any:
    return value if isinstance(value, Mapping) else [value] if _is_single(value) else list(value)


def _distinct(names: list[str]) -> list[str]:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"'{repeated[0]}' is listed twice.")
    return names


@dataclass(frozen=True)
class AsPath:
    """Marks a key whose text is a path from its config file's folder, unless it fits `unless`."""

    unless: str = ""

    def __call__(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self(each) for each in value]
        text = _text(value)
        if not isinstance(value, Located) or re.fullmatch(self.unless, text):
            return text
        try:
            return str((value.folder / Path(text).expanduser()).resolve())
        except (OSError, RuntimeError, ValueError) as error:
            raise ValueError(f"{text!r} is not a usable path: {error}") from error

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return BeforeValidator(self).__get_pydantic_core_schema__(source, handler)


AS_TEXT = BeforeValidator(_text)
AS_CHOICE = BeforeValidator(_choice)
AS_WHOLE = BeforeValidator(_whole)
AS_LIST = BeforeValidator(_listed)
DISTINCT = AfterValidator(_distinct)

Text = Annotated[str, AS_TEXT]
File = Annotated[str | None, AsPath()]
Names = Annotated[list[Text], AS_LIST, DISTINCT]
SomeNames = Annotated[list[Text], Field(min_length=1), AS_LIST, DISTINCT]
