"""Match the names that users type with those in their data, whatever the case or spacing."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from cssam.core.errors import InputError, name_some

if TYPE_CHECKING:
    import pandas as pd

# Aa, AaBb and Ob/ob: an allele twice over, where the case is the genotype.
_GENOTYPE = re.compile(r"(?<![a-z])(?:(?:([a-z])\1)+|([a-z]\w*)/\2)(?![a-z])", re.IGNORECASE)
_ANSWERS = {"m", "f", "y", "n"}


def fold(name: object) -> str:
    """The form in which two spellings of one name are equal. P1_12 is not P11_2."""
    spaced = " ".join(str(name).replace("_", " ").split()).casefold()
    return re.sub(r"(?<!\d) | (?!\d)", "", spaced)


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


def one_spelling(names: pd.Series) -> pd.Series:
    """Each level as it was first spelt. Levels stay apart where case can be their meaning."""
    times = Counter(names)

    def meaning(name: object) -> str:
        text = str(name)
        # A and a are two alleles if both recur; one stray letter, or M and m, is typing.
        is_letter = len(text) == 1 and text.lower() not in _ANSWERS
        if is_letter and min(times[text], times[text.swapcase()]) > 1:
            return text
        return " ".join([fold(text), *(found[0] for found in _GENOTYPE.finditer(text))])

    return names.groupby(names.map(meaning)).transform("first")
