"""Match the names that users type with those in their data, whatever the case or spacing."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cssam.core.errors import InputError, name_some

if TYPE_CHECKING:
    import pandas as pd


def fold(name: object) -> str:
    """The form in which two spellings of one name are equal."""
    return "".join(str(name).replace("_", " ").split()).casefold()


def find_name(wanted: object, available: Iterable[str], what: str) -> str:
    """The one name among `available` that `wanted` means. `what` describes them in a refusal."""
    names = list(dict.fromkeys(available))
    if str(wanted) in names:
        return str(wanted)
    matches = [name for name in names if fold(name) == fold(wanted)]
    if len(matches) == 1:
        return matches[0]
    problem = "could mean several" if matches else "is not one"
    raise InputError(
        f"'{wanted}' {problem} of the {what}. Use one of: {name_some(matches or names, 20)}."
    )


def one_spelling(names: "pd.Series") -> "pd.Series":
    """Each name as it was first spelt."""
    return names.groupby(names.map(fold)).transform("first")
