"""Proportions that the user or the series states."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name, one_spelling
from cssam.io.matching import match_samples
from cssam.io.tables.headings import describes_a_fit
from cssam.io.tables.samples import as_numbers, holds_numbers, read_samples

_NUMBER = r"(?P<share>-?\d*[.,]?\d+(?:[eE]-\d+)?)"
_PARTS = (
    re.compile(rf"{_NUMBER}(?:\s*%\s*|\s+)(?:of\s+)?(?P<name>.*[^\W\d].*)"),
    re.compile(rf"(?P<name>.*?[^\W\d].*?)(?:\s*[:=(]\s*|\s+){_NUMBER}\s*%?\)?"),
)
# A comma between digits is a decimal mark, and the plus of "CD4+" belongs to the name.
_BETWEEN_PARTS = re.compile(r"[/;|]|,(?!\d)|(?<!\d),|\s[+&]\s|\sand\s")


def from_columns(wanted: Sequence[str], samples: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    columns = [find_name(name, samples.columns, "sample columns") for name in wanted]
    notes = [f"Read the proportions from the sample columns {name_some(columns, 30)}."]
    return _numbers(samples[columns]), notes


def from_table(path: Path, samples: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A table of samples by cell types, or of cell types by samples."""
    table = read_samples(path, "proportion")
    notes = [f"Read the proportions from {path.name}.", *table.attrs["notes"]]
    by_row, by_column = (match_samples(list(names), samples)[0] for names in table.axes)
    table, matches = (table.T, by_column) if len(by_column) > len(by_row) else (table, by_row)
    strays = [name for name in table.index if name not in matches]
    table = table.loc[list(matches)].rename(index=matches)
    if absent := [sample for sample in samples.index if sample not in table.index]:
        others = f" It has {name_some(strays)}, which match no sample." if strays else ""
        raise InputError(
            f"{path.name} has no proportions for {name_some(absent)}.{others} "
            "Add them, or leave those samples out with `select`."
        )
    if strays:
        notes.append(
            f"Ignored {len(strays):,} other sample(s) of {path.name}: {name_some(strays)}."
        )
    if aside := [name for name in table if describes_a_fit(name) or not holds_numbers(table[name])]:
        notes.append(f"Set aside {len(aside)} column(s) with no proportions: {name_some(aside)}.")
    return _numbers(table.drop(columns=aside).loc[samples.index]), notes


def from_descriptions(wanted: str, samples: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Text such as '5 % Liver / 95 % Lung'. A cell type that a sample does not name is 0 there."""
    column = find_name(wanted, samples.columns, "sample columns")
    parts = pd.DataFrame(
        [
            (sample, name, share)
            for sample, text in samples[column].items()
            for name, share in _parse(text, f"'{column}' of {sample}")
        ],
        columns=["sample", "name", "share"],
    )
    parts["name"] = one_spelling(parts["name"])
    parts["share"] = as_numbers(parts["share"].str.replace(",", "."))
    if len(twice := parts[parts.duplicated(["sample", "name"])]):
        sample, name, _ = twice.iloc[0]
        raise InputError(f"'{column}' of {sample} names {name} twice. Correct it.")
    shares = parts.pivot(index="sample", columns="name", values="share").fillna(0.0)
    notes = [f"Read the proportions from the text of the sample column '{column}'."]
    return shares.loc[samples.index, parts["name"].unique()], notes


def _parse(text: str, where: str) -> list[tuple[str, str]]:
    pieces = [piece.strip() for piece in _BETWEEN_PARTS.split(text) if piece.strip()]
    matches = [_PARTS[0].fullmatch(piece) or _PARTS[1].fullmatch(piece) for piece in pieces]
    if not matches or not all(matches):
        raise InputError(
            f"Cannot read proportions from {where}: '{text}'. Write each cell type with its "
            "share, as in '5 % Liver / 95 % Lung' or 'Liver: 100%'."
        )
    return [(match["name"].strip(), match["share"]) for match in matches if match]


def _numbers(cells: pd.DataFrame) -> pd.DataFrame:
    # No share reaches a thousand, so here a comma can only be a decimal mark.
    return cells.replace(r"^(\d+),(\d+\s*%?)$", r"\1.\2", regex=True).apply(as_numbers)
