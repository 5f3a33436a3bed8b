"""Gene sets in GMT files: a line per set, with its name, a description, and then its genes."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from cssam.core.errors import InputError
from cssam.io.limits import LimitError, read_unpacked

MAX_SETS = 100_000
MAX_BYTES = 128 * 2**20

_FORM = (
    "A GMT file is UTF-8 text with a line per set: its name, a description and then its genes, "
    "all separated by tabs."
)


def read_gene_sets(path: Path) -> list[tuple[str, list[str]]]:
    """Each set's name and members, as the file spells them."""
    sets = []
    for number, (name, _, *cells) in _lines(path):
        if members := [cell for cell in cells if cell]:
            if not name:
                raise InputError(f"The set on line {number} of {path.name} has no name. {_FORM}")
            sets.append((name, members))
        if len(sets) > MAX_SETS:
            raise LimitError(
                f"{path.name} has more than {MAX_SETS:,} gene sets, which is the limit. Keep the "
                "collections that you need."
            )
    if not sets:
        raise InputError(f"{path.name} holds no gene set. {_FORM}")
    return sets


def _lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Those with room for a gene, which a title lacks."""
    try:
        text = io.StringIO(read_unpacked(path, MAX_BYTES).decode("utf-8-sig"), newline=None)
        # Strictly, so that a stray quote cannot swallow the sets after it.
        rows = csv.reader(text, delimiter="\t", strict=True)
        for cells in rows:
            if len(cells) > 2 and not cells[0].startswith("#"):
                yield rows.line_num, [" ".join(cell.split()) for cell in cells]
    except csv.Error as error:
        raise InputError(
            f"{path.name} has a stray quote or an endless cell by line {rows.line_num}. {_FORM}"
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name} is not a GMT file. {_FORM}") from error
