"""A user's marker genes."""

from pathlib import Path

import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.core.names import one_spelling
from cssam.io.tables import headings
from cssam.io.tables.gene_dates import restore_symbols
from cssam.io.tables.table import read_table


def read_markers(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """`gene` and `cell_type`, from a row per marker, or a row or a column per cell type."""
    table = read_table(path, "marker")
    columns = [pd.Series(table.text(c), dtype="str") for c in range(len(table.header))]
    pairs = _pairs(table.header, columns)
    pairs["gene"] = pairs["gene"].str.split(r"[,;\s]+")
    pairs = pairs.explode("gene").astype("str")
    pairs = pairs[pairs["gene"] != ""].reset_index(drop=True)
    pairs["gene"], restored = restore_symbols(pairs["gene"], table.name)
    pairs["cell_type"] = one_spelling(pairs["cell_type"])
    notes = [*table.notes, *restored]

    if untyped := list(pairs["gene"][pairs["cell_type"] == ""]):
        raise InputError(f"{table.name} gives no cell type for {name_some(untyped)}. Fill it in.")
    pairs = pairs.drop_duplicates()
    is_shared = pairs["gene"].duplicated(keep=False)
    if shared := list(pairs["gene"][is_shared].unique()):
        notes.append(
            f"Left out {len(shared):,} marker(s) given for several cell types: {name_some(shared)}."
        )
    types = list(pairs["cell_type"].unique())
    pairs = pairs[~is_shared].reset_index(drop=True)
    if len(types) < 2 or pairs["cell_type"].nunique() < len(types):
        raise InputError(
            f"{table.name} needs two cell types or more, each with markers of its own, but it has "
            f"{name_some(types)}. Give it the columns 'gene' and 'cell type'."
        )
    return pairs, notes


def _pairs(header: list[str], columns: list[pd.Series]) -> pd.DataFrame:
    types = [c for c, name in enumerate(header) if headings.names_cell_types(name)]
    genes = [c for c, name in enumerate(header) if headings.names_markers(name) and c not in types]
    if len(header) == 2 and (types or genes):
        types = types or [1 - genes[0]]
        genes = genes or [1 - types[0]]
    if types:
        gene = genes[0] if genes else 0  # R leaves the genes in the row names
        return pd.DataFrame({"gene": columns[gene], "cell_type": columns[types[0]]})
    repeats = [c for c, cells in enumerate(columns) if not cells[cells != ""].is_unique]
    if len(header) == 2 and len(repeats) == 1 and columns[repeats[0]].duplicated().mean() > 0.3:
        kind, gene = repeats[0], 1 - repeats[0]
        pairs = pd.DataFrame({"gene": columns[gene], "cell_type": columns[kind]})
        if header[kind] in columns[kind].array:  # there is no header
            pairs.loc[len(pairs)] = [header[gene], header[kind]]
        return pairs
    lists = zip(header, columns, strict=True)
    return pd.concat(pd.DataFrame({"gene": cells, "cell_type": name}) for name, cells in lists)
