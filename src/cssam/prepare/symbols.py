"""Give each feature its gene symbol."""

import pandas as pd

from cssam.io.geo.platform import read_platform
from cssam.io.geo.series import SeriesHeader
from cssam.io.sources import Sources
from cssam.io.tables.annotation import read_annotation
from cssam.io.tables.expression import without_copy_number

ENSEMBL_VERSION = r"^(ENS[A-Z]*\d+)\.\d+$"
# "ENSG00000141510|TP53" and TCGA's "TP53|7157"
SYMBOL_IN_ID = (
    r"^ENS[A-Z]*\d+(?:\.\d+)?[|_: ](?!PAR_Y)(.+)$|^([A-Za-z][^|]*)\|(?:ENS[A-Z]*)?[\d.]+$"
)
# Accessions have longer numbers than symbols do, and probe ids have underscores.
SYMBOL = r"[A-Za-z][A-Za-z0-9.@-]*"
ACCESSION = r"[A-Za-z]+\d{6,}.*"


def dataset_symbols(
    ids: pd.Index, own_column: pd.Series | None, sources: Sources, header: SeriesHeader | None
) -> tuple[pd.Series, list[str]]:
    tables = []
    if path := sources.path("annotation"):
        tables.append((path.name, read_annotation(path)))
    if own_column is not None:
        tables.append(("the table's own column", own_column))
    if header and (path := sources.path("platform")):
        tables.append((path.name, pd.Series(read_platform(path, header.platform), dtype=str)))
    if path := sources.path("genes"):
        tables.append((path.name, read_annotation(path)))
    return find_symbols(ids, tables)


def find_symbols(
    features: pd.Index, tables: list[tuple[str, pd.Series]]
) -> tuple[pd.Series, list[str]]:
    """Symbols from the first of the named tables that has each; failing that, from the ids."""
    ids = without_copy_number(features.to_series())
    symbols = pd.Series("", features, dtype=str, name="symbol")
    counts = {}
    for name, table in [*tables, ("the ids themselves", None)]:
        if table is None and (symbols != "").mean() > 0.5:
            break
        found = _within_ids(ids) if table is None else _look_up(ids, table)
        new = (symbols == "") & (found != "")
        symbols[new] = found[new]
        counts[name] = int(new.sum())
    if origins := [f"{count:,} from {name}" for name, count in counts.items() if count]:
        return symbols, [f"Of {len(ids):,} features, gene symbols came for {', '.join(origins)}."]
    where = f" in {' or '.join(name for name, _ in tables)}" if tables else ""
    return symbols, [f"No gene symbols were found{where}. An `annotation` table would give them."]


def _look_up(ids: pd.Series, table: pd.Series) -> pd.Series:
    found = pd.Series("", ids.index, dtype=str)
    table = table[table != ""]
    for spell in (lambda text: text, _loosely):
        keys = spell(table.index.to_series())
        lookup = table.set_axis(keys)[~keys.duplicated().to_numpy()]
        missing = found == ""
        found[missing] = spell(ids[missing]).map(lookup).fillna("")
    return found


def _loosely(ids: pd.Series) -> pd.Series:
    return ids.str.upper().str.replace(ENSEMBL_VERSION, r"\1", regex=True)


def _within_ids(ids: pd.Series) -> pd.Series:
    if (ids.str.fullmatch(SYMBOL) & ~ids.str.fullmatch(ACCESSION)).mean() > 0.5:
        return ids.mask(ids.str.fullmatch(r"ENS[A-Z]*\d{6,}.*"), "")
    parts = ids.str.extract(SYMBOL_IN_ID)
    return parts[0].fillna(parts[1]).fillna("")
