"""Read where each CpG lies from Illumina's manifests, as Illumina or GEO gives them."""

import csv
import io
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from pathlib import Path

import pandas as pd

from cssam.core.errors import InputError
from cssam.io.geo.gene_columns import listed
from cssam.io.geo.platform import Platform
from cssam.io.stream import open_unpacked

# Lower-case headings, best first: of the 450K and EPIC arrays, and then of the 27K.
HEADINGS = {
    "gene": ("ucsc_refgene_name", "symbol"),
    "chromosome": ("chr",),
    "position": ("mapinfo",),
}


def is_manifest(path: Path) -> bool:
    with open_unpacked(path) as stream:
        lines = stream.read(4096).removeprefix(b"\xef\xbb\xbf").replace(b'"', b"").splitlines()
    return any(line.startswith(b"IlmnID,") for line in lines)


def read_cpgs(path: Path, platform: str | None = None) -> pd.DataFrame:
    """A row per probe: `gene` (joined by " /// "), `chromosome` ("1", "X") and `position`.

    The file is GEO's table of `platform`, or else a manifest. What is unknown is "" or <NA>.
    """
    rows = _platform_rows(Platform(path, platform)) if platform else _manifest_rows(path)
    cpgs = pd.DataFrame(rows, columns=["feature", *HEADINGS], dtype="str").set_index("feature")
    chromosome = cpgs["chromosome"].str.removeprefix("chr")
    position = pd.to_numeric(cpgs["position"], errors="coerce").round()
    is_mapped = (position > 0) & ~chromosome.isin(["", "0", "NA", "MULTI"])
    cpgs = cpgs.assign(
        gene=cpgs["gene"].map(listed).astype("str"),
        chromosome=chromosome.where(is_mapped, ""),
        position=position.where(is_mapped).astype("Int64"),
    )
    return cpgs[~cpgs.index.duplicated()]


def _platform_rows(platform: Platform) -> Iterator[list[str]]:
    return platform.rows(_columns([column.heading for column in platform.sample()], platform.path))


def _manifest_rows(path: Path) -> Iterator[list[str]]:
    with io.TextIOWrapper(open_unpacked(path), "utf-8-sig", "replace", newline="") as text:
        rows = dropwhile(lambda row: row[:1] != ["IlmnID"], csv.reader(text))
        columns = _columns(next(rows, []), path)
        try:
            for row in takewhile(lambda row: row[:1] != ["[Controls]"], filter(any, rows)):
                yield [row[number] if number < len(row) else "" for number in columns]
        except csv.Error as error:
            raise InputError(f"{path.name} is damaged ({error}). Download it again.") from None


def _columns(headings: list[str], path: Path) -> list[int]:
    """The ids' column and those of HEADINGS. One that is absent lies past the end of each row."""
    plain = [heading.strip().lower() for heading in headings]
    if not set(plain) & {name for names in HEADINGS.values() for name in names}:
        raise InputError(
            f"{path.name} has no column UCSC_RefGene_Name, CHR or MAPINFO. Name Illumina's "
            "manifest of the array with `annotation`."
        )
    found = ([plain.index(name) for name in names if name in plain] for names in HEADINGS.values())
    return [0, *(numbers[0] if numbers else len(plain) for numbers in found)]
