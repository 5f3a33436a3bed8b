"""What a series' sample sheet suggests: which columns hold groups, and which cell proportions."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd

from cssam.core.dataset import Dataset
from cssam.core.errors import InputError
from cssam.core.names import one_spelling
from cssam.io.geo.series_samples import TITLE_GROUP
from cssam.io.tables.samples import as_numbers, holds_numbers
from cssam.prepare.proportions.blood import from_blood_markers
from cssam.prepare.proportions.measured import from_columns, from_descriptions
from cssam.prepare.proportions.shares import as_fractions

MOST_LEVELS = 8
OF_INTEREST = re.compile(
    r"disease|state|status|group|treat|condition|diagnos|phenotype|agent|genotype|respon", re.I
)
NUISANCE = re.compile(r"sex|gender|race|ethnic|\bage\b|batch|date|dye|description", re.I)
CONTROL = re.compile(
    r"\b(control|ctrl|healthy|normal|stable|untreated|vehicle|dmso|placebo|mock|sham|baseline"
    r"|wild.?type|(wt|no|non|none|0)\b)",
    re.I,
)
CELL_TYPE = re.compile(
    r"neut|lymph|mono|eos|baso|granulo|macroph|neuron|glia|astrocyt|epithel|stroma|fibrobl"
    r"|\b(cd\d+|nk|gran|[bt].?cells?)",
    re.I,
)
LYMPHOCYTE = re.compile(r"lymph|\b(cd(3|4|8|19|20|56)(?!\d)|nk|[bt].?cell)", re.I)
SHARE = re.compile(r"%|percent|pct|fraction|proportion", re.I)
WHOLE_BLOOD = re.compile(r"(human )?(peripheral |venous )?(whole.?)?(peripheral )?blood", re.I)


class Grouping(NamedTuple):
    column: str
    reference: str
    sizes: dict[str, int]
    leaves_some_out: bool
    """Some levels, such as those of one sample, cannot be compared."""


def level_sizes(cells: pd.Series) -> dict[str, int]:
    """How many samples have each level, most first."""
    return dict(Counter(one_spelling(cells[cells != ""])).most_common())


def find_groupings(samples: pd.DataFrame) -> list[Grouping]:
    """The columns that could be compared, likeliest first, and each way of splitting only once."""

    def rank(column: str) -> tuple[bool, ...]:
        derived = column in (TITLE_GROUP, "source")
        return bool(NUISANCE.search(column)), derived, not OF_INTEREST.search(column)

    found: dict[bytes, Grouping] = {}
    for column in sorted(samples.columns, key=rank):
        everyone = level_sizes(samples[column])
        sizes = {level: size for level, size in everyone.items() if size > 1 and level != "--"}
        usable = sizes == everyone or not found  # Only the likeliest is worth losing samples for.
        if usable and 1 < len(sizes) <= MOST_LEVELS and sum(sizes.values()) >= 0.75 * len(samples):
            reference = next(filter(CONTROL.search, sizes), next(iter(sizes)))
            split = pd.factorize(one_spelling(samples[column]))[0].tobytes()
            found.setdefault(split, Grouping(column, reference, sizes, sizes != everyone))
    return sorted(found.values(), key=lambda each: (rank(each.column)[0], each.leaves_some_out))


def share_columns(samples: pd.DataFrame) -> list[str]:
    """The columns whose names and numbers look like a cell type's share."""
    found = []
    for column, cells in samples.items():
        if (CELL_TYPE.search(str(column)) or SHARE.search(str(column))) and holds_numbers(cells):
            with suppress(InputError):
                numbers = as_numbers(cells).dropna()
                if numbers.between(0, 100).all() and numbers.nunique() > 2:
                    found.append(str(column))
    return found


def stated_proportions(samples: pd.DataFrame) -> tuple[dict[str, Any], pd.DataFrame] | None:
    """A `proportions` setting that works as it stands, with the fractions that it gives."""
    shares = share_columns(samples)
    for columns in (shares, [column for column in shares if CELL_TYPE.search(column)]):
        with suppress(InputError):
            if len(columns) > 1:
                return {"columns": columns}, as_fractions(from_columns(columns, samples)[0])
    # Backwards, so that a characteristic is preferred to a title or source that repeats it.
    for column in reversed(samples.columns):
        with suppress(InputError):
            if samples[column].str.contains(r"\d").all():
                fractions = as_fractions(from_descriptions(column, samples)[0])
                if fractions.shape[1] > 1:
                    return {"parse": column}, fractions
    return None


def suits_blood_markers(dataset: Dataset) -> bool:
    with suppress(InputError):
        return _is_whole_blood(dataset.samples) and from_blood_markers(dataset).estimated
    return False


def _is_whole_blood(samples: pd.DataFrame) -> bool:
    """Whether all are blood, with no sign that cells were sorted from it."""
    text = " ".join(samples.stack().unique())
    sorted_cells = re.search(r"pbmc|mononuclear|sorted|purified|\bcd\d+\b|plasma|serum", text, re.I)
    is_blood = samples.map(WHOLE_BLOOD.fullmatch).notna().all()
    cell_types = is_blood.filter(regex=r"(?i)^cell.?type$")
    return bool(is_blood.any() and cell_types.all() and not sorted_cells)


def tissue_among_cells(samples: pd.DataFrame) -> tuple[str, str] | None:
    """The column and level that tell whole blood from the cell types sorted out of it."""
    for column in reversed(samples.columns):
        levels = level_sizes(samples[column])
        tissues = [level for level in levels if WHOLE_BLOOD.fullmatch(level)]
        if len(tissues) == 1 and sum(bool(CELL_TYPE.search(level)) for level in levels) > 1:
            return column, tissues[0]
    return None
