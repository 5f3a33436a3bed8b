"""Read gene symbols from GEO's platform tables, in the .annot and the SOFT format."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from cssam.core.errors import InputError
from cssam.core.names import fold
from cssam.io.limits import check_shape
from cssam.io.stream import open_unpacked

# Folded names of the columns that hold symbols, best first. Affymetrix's exon and gene arrays have
# only gene_assignment: "accession // symbol // title // ...", joined by "///".
SYMBOL_COLUMNS = (
    "genesymbol",
    "symbol",
    "genesymbols",
    "officialgenesymbol",
    "hgncsymbol",
    "ilmngene",
    "geneassignment",
    "mirnaid",
    "orf",
)


def read_platform(path: Path, platform: str) -> dict[str, str]:
    """Each feature's symbols, joined by " /// ". Empty if the platform states none."""
    with open_unpacked(path) as stream:
        rows = _table_of(platform, stream, path)
        names = [fold(name) for name in _text(next(rows, b"")).split("\t")]
        known = [name for name in SYMBOL_COLUMNS if name in names]
        known += [name for name in names if "symbol" in name and "unigene" not in name]
        symbols = _column(rows, names.index(known[0]) if known else len(names))
    assigned = known[:1] == ["geneassignment"]
    return {feature: _tidy(text, assigned) for feature, text in symbols.items() if text}


def _table_of(platform: str, lines: Iterable[bytes], path: Path) -> Iterator[bytes]:
    """The lines of one platform's table. A family file holds other platforms and samples too."""
    current, described, in_table = "", False, False
    for number, line in enumerate(lines):
        if number % 100_000 == 0:
            check_shape(path.name, number, 1)
        if in_table:
            if line.startswith(b"!platform_table_end"):
                return
            yield line
        elif line.startswith((b"^PLATFORM", b"!Annotation_platform =")):
            current = _text(line).partition("=")[2].strip()
            described = described or current == platform
        elif line.startswith(b"^SAMPLE"):
            break
        elif current == platform:
            if _text(line) == "!Platform_data_row_count = 0":
                return
            in_table = line.startswith(b"!platform_table_begin")
    if described:
        raise InputError(f"{path.name} is cut short: its table has no end.")
    raise InputError(f"{path.name} does not describe the platform {platform}.")


def _column(rows: Iterable[bytes], column: int) -> dict[str, str]:
    """One column by id, from a table whose quotes are plain text and whose rows may end early."""
    found = {}
    for row in rows:
        cells = row.split(b"\t", column + 1)
        if len(cells) > column:
            found[_text(cells[0])] = _text(cells[column])
    return found


def _text(cell: bytes) -> str:
    return cell.decode("utf-8", errors="replace").strip()


def _tidy(text: str, assigned: bool) -> str:
    if "/" not in text:
        return text.strip('"') if text != "---" else ""
    parts = text.strip('"').split("///")
    if assigned:
        parts = [part.split("//")[1] for part in parts if "//" in part]
    symbols = dict.fromkeys(part.strip() for part in parts)
    return " /// ".join(symbol for symbol in symbols if symbol not in ("", "---"))
