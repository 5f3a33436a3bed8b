"""Gather every file that a study rests on, and record where each came from."""

__lazy_modules__ = [
    "cssam.io.cel.layout_files",
    "cssam.io.geo.raw",
    "cssam.io.selection",
    "cssam.io.tables.sample_files",
]

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cssam.core.config.files import files_at
from cssam.core.errors import InputError, name_some
from cssam.core.settings import Reference, Study
from cssam.io.atomic import atomic_path
from cssam.io.cel.layout_files import read_layout
from cssam.io.geo import series_files
from cssam.io.geo.download import Download, chosen_mirror, download_address, is_url, sha256_of
from cssam.io.geo.gene_columns import names_most_rows
from cssam.io.geo.genes import fetch_name_tables, fetch_platform
from cssam.io.geo.places import as_accession
from cssam.io.geo.platform import Platform
from cssam.io.geo.raw import fetch_raw
from cssam.io.geo.series import SeriesHeader, Technology
from cssam.io.peek import ids_in_gene_sets, ids_in_table
from cssam.io.selection import series_samples
from cssam.io.tables.sample_files import among

# They start the roles of the files of sorted or single cells, which are studies of their own.
REFERENCE = "reference "
PROFILES = "profiles "


@dataclass(frozen=True)
class Source:
    role: str
    path: Path
    origin: str
    sha256: str


@dataclass(frozen=True)
class Sources:
    files: tuple[Source, ...] = ()

    def paths(self, role: str) -> list[Path]:
        return [file.path for file in self.files if file.role == role]

    def path(self, role: str) -> Path | None:
        return next(iter(self.paths(role)), None)

    def of(self, prefix: str) -> Sources:
        """The files of the `REFERENCE` or the `PROFILES`, under the roles of a study's own."""
        files = [file for file in self.files if file.role.startswith(prefix)]
        return Sources(tuple(_as(file.role.removeprefix(prefix), file) for file in files))


def fetch_sources(
    study: Study, mirror: str | None, downloads: Path, ids: Sequence[str] = ()
) -> Sources:
    """Download what the study and its sorted cells need, and list the user's own files.

    `ids` are the features of values that are in memory, for which symbols are to be found.
    """
    mirror = chosen_mirror(mirror)
    files, header = list(_own_files(study)), None
    if study.geo:
        series = as_accession(study.geo, "GSE")
        matrix, header = series_files.fetch_matrix(series, study.platform, mirror, downloads)
        files.append(_as("series", matrix))
    files += _fetch_values(study, header, mirror, downloads)
    if not study.annotation:
        ids = ids or _some_ids(Sources(tuple(files)), study)
        files += _fetch_symbols(study, header, ids, mirror, downloads)
    for address in filter(is_url, study.gene_sets):
        files.append(_as("gene sets", download_address(address, downloads)))
    for path in Sources(tuple(files)).paths("gene sets"):
        tables = fetch_name_tables([ids_in_gene_sets(path)], (), mirror, downloads)
        files += [_as(*table) for table in tables]
    references = {
        REFERENCE: study.proportions.reference if study.proportions else None,
        PROFILES: study.profiles,
    }
    for prefix, reference in references.items():
        if isinstance(reference, Reference):
            found = fetch_sources(reference_study(study, reference), mirror, downloads)
            files += [_as(prefix + file.role, file) for file in found.files]
    return Sources(tuple(dict.fromkeys(files)))


def reference_study(study: Study, reference: Reference) -> Study:
    """Sorted or single cells, as a study of their own.

    If they name no values, they lie among the study's own samples, and are read as those are.
    """
    given = reference.model_dump(exclude_defaults=True, exclude={"column", "donor"})
    if reference.geo or reference.expression:
        return Study(**given, values="beta" if study.values == "beta" else "auto")
    unrelated: dict[str, object] = {
        "select": {},
        "proportions": None,
        "profiles": None,
        "gene_sets": [],
    }
    return study.model_copy(update=unrelated | given)


def _own_files(study: Study) -> Iterator[Source]:
    named: list[tuple[str, str | Path | None]] = []
    if study.expression:
        paths = files_at(Path(study.expression)) or [Path(study.expression)]
        paths = among(paths) if len(paths) > 1 else paths  # not a tool's logs and alignments
        named += [("expression", path) for path in paths]
    named += [(key, getattr(study, key)) for key in ("samples", "annotation", "transcripts")]
    named += [("gene sets", name) for name in study.gene_sets if not is_url(name)]
    if isinstance(study.profiles, str):
        named.append(("profiles", study.profiles))
    if given := study.proportions:
        named += [("proportions table", given.table), ("proportions signature", given.signature)]
        if given.markers != "blood":
            named.append(("proportions markers", given.markers))
    yield from (_own(role, Path(path)) for role, path in named if path)


def _fetch_values(
    study: Study, header: SeriesHeader | None, mirror: str | None, downloads: Path
) -> Iterator[Source]:
    """The table or the raw arrays, where the values are not in the series matrix."""
    series = (study.geo or "").upper()
    if header and study.values == "auto":
        series_files.check_measurement(series, header)
    if study.cel or study.raw:
        samples = _wanted_files(study, header) if header and study.raw else {}
        for role, path, origin in fetch_raw(study, samples, mirror, downloads):
            yield Source(role, path, origin, sha256_of(path))
    elif header and not study.expression and (study.table or not header.has_values):
        samples = _wanted_files(study, header)
        tables = series_files.fetch_table(series, header, study.table, samples, mirror, downloads)
        yield from (_as("table", table) for table in tables)


def _wanted_files(study: Study, header: SeriesHeader) -> series_files.SampleFiles:
    sheet = Path(study.samples) if study.samples else None
    wanted, _ = series_samples(header, sheet, study.select, complete=False)
    return {name: files for name, files in header.sample_files().items() if name in wanted.index}


def _some_ids(sources: Sources, study: Study) -> list[str]:
    if layout := sources.path("layout"):
        return list(read_layout(layout).probe_sets)
    table = sources.path("transcripts") or sources.path("expression") or sources.path("table")
    return ids_in_table(table, study.sheet) if table else []


def _fetch_symbols(
    study: Study,
    header: SeriesHeader | None,
    ids: Sequence[str],
    mirror: str | None,
    downloads: Path,
) -> Iterator[Source]:
    """An analysis can do without symbols, and says so when it has none."""
    columns, organisms = [ids], header.distinct("organism_ch1") if header else []
    if header and not header.is_sequencing:
        organisms = []  # Without the platform's table, only the ids can call for another.
        with suppress(InputError):
            accession = as_accession(header.platform, "GPL")
            table = fetch_platform(accession, (study.geo or "").upper(), mirror, downloads)
            yield _as("platform", table)
            sample = Platform(table.path, accession).sample()
            if not names_most_rows(sample) and header.technology is not Technology.METHYLATION:
                columns = [column.cells for column in sample]
                organisms = header.distinct("organism_ch1")
            elif not ids or set(ids) & set(sample[0].cells):
                return
    yield from (_as(*table) for table in fetch_name_tables(columns, organisms, mirror, downloads))


def _as(role: str, file: Download | Source) -> Source:
    return Source(role, file.path, file.origin, file.sha256)


def _own(role: str, path: Path) -> Source:
    if not path.is_file():
        raise InputError(f"The {role} file {path} does not exist. Paths start at the config.")
    return Source(role, path, str(path), sha256_of(path))


def write_sources(path: Path, sources: Sources) -> None:
    files = [{**vars(file), "path": str(file.path.absolute())} for file in sources.files]
    with atomic_path(Path(path)) as scratch:
        scratch.write_text(json.dumps({"files": files}, indent=1), encoding="utf-8")


def read_sources(path: Path) -> Sources:
    files = json.loads(Path(path).read_text(encoding="utf-8"))["files"]
    if gone := [file["path"] for file in files if not Path(file["path"]).exists()]:
        raise InputError(f"{name_some(gone)} can no longer be found. Rerun with --forcerun fetch.")
    return Sources(tuple(Source(**{**file, "path": Path(file["path"])}) for file in files))
