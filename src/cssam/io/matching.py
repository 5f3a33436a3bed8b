"""Tell which sample each name means, by name and never by order."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from cssam.core.names import fold

FILE_ENDING = re.compile(r"(\.(cel|bam|sam|txt|tsv|counts?|sorted|gz))+$", re.IGNORECASE)


def match_samples(names: Sequence[str], samples: pd.DataFrame) -> tuple[dict[str, str], str | None]:
    """The sample that each name means, and the column that says so (None for the ids).

    One column decides for all: the one that accounts for most names, with the ids preferred.
    """
    best: tuple[dict[str, str], str | None] = ({}, None)
    for column, keys in _keys(samples):
        matches = _match(names, dict(zip(samples.index, keys, strict=True)))
        if len(matches) > len(best[0]):
            best = matches, column
        if len(matches) == min(len(names), len(samples)):
            break
    return best


def _keys(samples: pd.DataFrame) -> Iterator[tuple[str | None, list[str]]]:
    yield None, list(samples.index)
    for column in samples.columns:
        cells = samples[column]
        # Ages or doses that happen to differ are no names, though columns are often called 1, 2, 3.
        if column != "title" and cells.str.fullmatch(r"\d{0,3}").all():
            continue
        yield column, list(cells)
        if cells.str.contains("[:;] ").any():  # "Library name: S1; more text"
            parts = [[part.rpartition(": ")[2] for part in cell.split("; ")] for cell in cells]
            yield from ((column, list(keys)) for keys in zip(*parts, strict=False))


def _match(names: Sequence[str], keys: dict[str, str]) -> dict[str, str]:
    """Pair names with samples, under ever looser spellings, wherever both are unambiguous."""
    matches: dict[str, str] = {}
    spellings: list[Callable[[str], str]] = [str, fold, _accession, _as_r_keeps, _file_stem]
    for spell in spellings:
        taken = set(matches.values())
        free_names = _unambiguous({name: spell(name) for name in names if name not in matches})
        free_samples = _unambiguous({id_: spell(keys[id_]) for id_ in keys if id_ not in taken})
        for spelling in free_names.keys() & free_samples.keys():
            matches[free_names[spelling]] = free_samples[spelling]
    return {name: matches[name] for name in names if name in matches}


def _unambiguous(spellings: dict[str, str]) -> dict[str, str]:
    times = Counter(spellings.values())
    return {text: name for name, text in spellings.items() if text and times[text] == 1}


def _accession(name: str) -> str:
    found = re.findall(r"GSM\d+", name.upper())
    return found[0] if len(found) == 1 else ""


def _as_r_keeps(name: str) -> str:
    """R turns each sign in a column's name into a dot, and puts an X before a leading digit."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", name.casefold()))


def _file_stem(name: str) -> str:
    return _as_r_keeps(FILE_ENDING.sub("", re.split(r"[/\\]", name)[-1]))
