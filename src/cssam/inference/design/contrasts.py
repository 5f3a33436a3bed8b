"""Which samples each contrast compares, and in which direction."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name, one_spelling


@dataclass(frozen=True)
class Contrast:
    name: str
    samples: tuple[str, ...]
    is_case: np.ndarray
    labels: tuple[str, ...]


def as_levels(cells: pd.Series, notes: list[str]) -> pd.Series:
    """Text, "" where missing. Spellings that differ only in case or spacing become one."""
    text = pd.Series([_level_text(cell) for cell in cells], cells.index, name=cells.name)
    first_spelling = one_spelling(text)
    if (respelled := text != first_spelling).any():
        pairs = dict(zip(text[respelled], first_spelling[respelled], strict=True))
        read_as = name_some(f"'{typed}' as '{level}'" for typed, level in pairs.items())
        notes.append(f"Read {read_as}, for {respelled.sum():,} sample(s).")
    return first_spelling


def find_contrasts(
    groups: pd.Series,
    reference: object,
    named: Mapping[str, Mapping[str, Any]] | None,
    notes: list[str],
) -> list[Contrast]:
    """The named contrasts or, without any, each other group against the reference."""
    groups = as_levels(groups, notes)
    if (unassigned := groups == "").any():
        notes.append(
            f"Left out {unassigned.sum():,} sample(s) with no group: "
            f"{name_some(groups.index[unassigned])}."
        )
    levels = list(groups[~unassigned].unique())
    if len(levels) < 2:
        raise InputError(
            f"A comparison needs two groups, but the samples have {name_some(levels) or 'none'}. "
            "Choose another group column, or fill this one in."
        )

    def find_levels(wanted: Any) -> list[str]:
        several = wanted if isinstance(wanted, list | tuple | set) else [wanted]
        return [find_name(_level_text(level), levels, "groups") for level in several]

    def contrast(name: str | None, cases: list[str], references: list[str]) -> Contrast:
        if both := set(cases) & set(references):
            raise InputError(f"Contrast {name} has {name_some(both)} on both sides. Keep one.")
        if not cases or not references:
            raise InputError(f"Contrast {name} needs a group on each side, case and reference.")
        members = groups[groups.isin(cases + references)]
        is_case = members.isin(cases).to_numpy()
        sides = " + ".join(references), " + ".join(cases)
        labels = tuple(sides[side] for side in is_case.tolist())
        return Contrast(name or f"{sides[1]} vs {sides[0]}", tuple(members.index), is_case, labels)

    if not named:
        if reference is None:
            raise InputError(f"Say which group is the reference: one of {name_some(levels, 20)}.")
        baseline = find_levels(reference)
        return [contrast(None, [level], baseline) for level in levels if level not in baseline]
    contrasts = []
    for name, sides in named.items():
        if not isinstance(sides, Mapping) or not {"case"} <= set(sides) <= {"case", "reference"}:
            raise InputError(f"Contrast {name} takes `case` and, if not the rest, `reference`.")
        cases = find_levels(sides["case"])
        rest = [level for level in levels if level not in cases]
        contrasts.append(contrast(str(name), cases, find_levels(sides.get("reference", rest))))
    return contrasts


def _level_text(cell: Any) -> str:
    if pd.isna(cell):
        return ""
    # pandas turns a column of whole numbers into floats as soon as one is missing.
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
