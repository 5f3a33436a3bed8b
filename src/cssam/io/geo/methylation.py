"""Read where each CpG lies from Illumina's manifests, as Illumina or GEO gives them."""

import re

import pandas as pd

from cssam.io.geo.gene_columns import listed
from cssam.io.geo.platform import Platform
from cssam.io.tables.table_cells import Table

# Headings without their case and punctuation, best first.
HEADINGS = {
    "feature": ("ilmnid", "id", "name", "probeid", "probe", "cpg"),
    "gene": ("ucscrefgenename", "symbol", "gene", "genesymbol"),
    "chromosome": ("chr", "chromosome"),
    "position": ("mapinfo", "pos", "position"),
}


def is_manifest(table: Table) -> bool:
    return not {"ucscrefgenename", "mapinfo"}.isdisjoint(map(_plain, table.header))


def cpgs_of_manifest(table: Table) -> pd.DataFrame:
    """A row per probe: `gene` (joined by " /// "), `chromosome` ("1", "X") and `position`.

    What is unknown is "" or <NA>.
    """
    columns = {name: table.ids(at).to_pandas() for name, at in _columns(table.header).items()}
    return _tidy(pd.DataFrame(columns, dtype="str"))


def cpgs_of_platform(platform: Platform) -> pd.DataFrame:
    """The same from GEO's table."""
    columns = _columns([column.heading for column in platform.sample()])
    return _tidy(pd.DataFrame(platform.rows(list(columns.values())), None, list(columns), "str"))


def _columns(headings: list[str]) -> dict[str, int]:
    plain, found = list(map(_plain, headings)), {"feature": 0}
    for column, names in HEADINGS.items():
        if present := [plain.index(name) for name in names if name in plain]:
            found[column] = present[0]
    return found


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _tidy(cells: pd.DataFrame) -> pd.DataFrame:
    cells = cells.reindex(columns=list(HEADINGS), fill_value="").set_index("feature")
    cells = cells[~(cells.index == "[Controls]").cumsum().astype(bool) & ~cells.index.duplicated()]
    chromosome = cells["chromosome"].str.removeprefix("chr")
    digits = (
        cells["position"].str.replace(",", "").str.extract(r"^0*([1-9][0-9]{0,11})(?:\.0)?$")[0]
    )
    is_mapped = digits.notna() & ~chromosome.isin(["", "0", "NA", "MULTI"])
    return cells.assign(
        gene=cells["gene"].mask(cells["gene"] == "NA", "").map(listed).astype("str"),
        chromosome=chromosome.where(is_mapped, ""),
        position=digits.where(is_mapped).astype("Int64"),
    )
