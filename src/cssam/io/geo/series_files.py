"""Find the files of a GEO series: its matrix, its values and its gene symbols."""

import re
from pathlib import Path

from cssam.core.errors import InputError, name_some
from cssam.io.geo import places
from cssam.io.geo.download import Download, download, download_first, list_folder
from cssam.io.geo.failures import DownloadError, NotFound, Unreachable
from cssam.io.geo.platform import read_platform
from cssam.io.geo.series import SeriesHeader, check_series, read_series_header

TABLE_NAME = re.compile(r"\.(txt|tsv|csv|tab|xlsx?|parquet)(\.(gz|bz2|xz|zip))?$", re.IGNORECASE)
NOT_VALUES = re.compile(r"readme|filelist|barcodes|metadata", re.IGNORECASE)


class SeveralPlatforms(InputError):
    def __init__(self, series: str, platforms: list[str]) -> None:
        super().__init__(
            f"{series} is on several platforms: {name_some(platforms, 20)}. Choose one, with "
            f"`platform:` in the config or `cssam init {series} --platform GPL...`."
        )
        self.platforms = platforms


def fetch_matrix(
    series: str, platform: str | None, mirror: str | None, downloads: Path
) -> tuple[Download, SeriesHeader]:
    """The series matrix, or the chosen platform's part of it."""
    platform = places.as_accession(platform, "GPL") if platform else None
    choices = [places.series_matrix(series, name) for name in dict.fromkeys([platform, None])]
    try:
        matrix = download_first(choices, mirror, downloads, check_series)
    except NotFound as absent:
        parts = _listed_parts(series, mirror)
        if not parts:
            raise NotFound(
                f"{absent} Check the accession: a private or withdrawn series has no files. "
                "If it is on several platforms, name one with `platform`."
            ) from None
        if platform and platform not in parts and None not in parts:
            raise NotFound(
                f"{series} has no matrix for {platform}, only for {name_some(parts)}."
            ) from None
        if not platform and len(parts) > 1:
            raise SeveralPlatforms(series, [part for part in parts if part]) from None
        part = places.series_matrix(series, platform if platform in parts else parts[0])
        matrix = download(part.place, mirror, downloads, check=check_series)
    header = read_series_header(matrix.path)
    # Each part names all the platforms, so a mirror that holds only one part still asks.
    stated = list(dict.fromkeys(header.series.get("platform_id", [])))
    if not platform and len(stated) > 1 and "-" in matrix.path.name:
        raise SeveralPlatforms(series, stated)
    if platform and header.platform != platform:
        raise InputError(f"{series} is on {header.platform}, not {platform}. Mend `platform`.")
    return matrix, header


def _listed_parts(series: str, mirror: str | None) -> list[str | None]:
    """The platforms that have a part in the series' folder; None stands for a whole matrix."""
    try:
        names = list_folder(places.matrix_folder(series), mirror)
    except NotFound:
        return []
    pattern = re.compile(rf"{series}(?:-(GPL\d+))?_series_matrix\.txt\.gz")
    return [match[1] for name in names if (match := pattern.fullmatch(name))]


def check_measures_expression(series: str, header: SeriesHeader) -> None:
    kinds = header.series.get("type", [])
    other = kinds and not re.search(r"expression|RNA|protein|other", " ".join(kinds), re.IGNORECASE)
    if other or header.distinct("molecule_ch1") == ["genomic DNA"]:
        raise InputError(
            f"{series} on {header.platform} does not measure gene expression (GEO's type: "
            f"{name_some(kinds) or 'not stated'}). To analyse its values all the same, say what "
            "they are with `values`."
        )


def fetch_table(
    series: str, header: SeriesHeader, name: str | None, mirror: str | None, downloads: Path
) -> Download:
    """The named supplementary table, or else NCBI's counts."""
    if name:
        try:
            return download(places.supplementary_file(series, name).place, mirror, downloads)
        except NotFound as absent:
            raise NotFound(f"{absent} {_remedy(header)}") from None
    if any("single cell" in source.lower() for source in header.distinct("library_source")):
        cause = "It holds single cells, and this method is for bulk samples."
    elif not (header.is_sequencing and header.is_human):
        cause = "NCBI makes counts only for human RNA-seq."
    else:
        counts = places.ncbi_counts(series)
        try:
            return download(counts.place, mirror, downloads, url=counts.url)
        except Unreachable:
            raise
        except DownloadError as failure:  # NCBI may answer with a web page if it has no counts.
            cause = f"NCBI's counts could not be had. {failure}"
    raise NotFound(f"{series} has no values in its series matrix. {cause} {_remedy(header)}")


def supplementary_tables(header: SeriesHeader) -> list[str]:
    names = header.supplementary_files
    return [name for name in names if TABLE_NAME.search(name) and not NOT_VALUES.search(name)]


def _remedy(header: SeriesHeader) -> str:
    own = "a table of your own with `expression:`"
    if tables := supplementary_tables(header):
        return f"Name a supplementary file with `table:` ({name_some(tables, 20)}), or {own}."
    if any(".cel" in name.lower() for files in header.sample_files().values() for name in files):
        return "It has CEL files: use `raw: true`."
    files = name_some(header.supplementary_files) or "none"
    return f"No supplementary file ({files}) is a table of all its samples. Name {own}."


def fetch_symbols(
    series: str, header: SeriesHeader, mirror: str | None, downloads: Path
) -> tuple[str, Download]:
    """The file that names the features, and its role: NCBI's "genes" or GEO's "platform"."""
    if header.is_sequencing:
        if not header.is_human:
            raise NotFound("NCBI's table of gene symbols is for human series only.")
        return "genes", download_first([places.ncbi_genes()], mirror, downloads)
    platform = places.as_accession(header.platform, "GPL")
    choices = places.platform_tables(platform, series)
    return "platform", download_first(
        choices, mirror, downloads, lambda path: read_platform(path, platform)
    )
