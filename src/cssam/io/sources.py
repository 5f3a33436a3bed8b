"""Gather every file that a study rests on, and record where each came from."""

__lazy_modules__ = ["cssam.io.geo.raw", "cssam.io.selection"]

import glob
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cssam.core.errors import InputError, name_some
from cssam.core.settings import Reference, Study
from cssam.io.atomic import atomic_path
from cssam.io.geo import series_files
from cssam.io.geo.download import Download, download_address, is_url, sha256_of
from cssam.io.geo.failures import DownloadError
from cssam.io.geo.places import as_accession
from cssam.io.geo.raw import fetch_raw
from cssam.io.selection import series_samples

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

    def of_reference(self) -> Sources:
        return self.of(REFERENCE)

    def of(self, prefix: str) -> Sources:
        """The files of the `REFERENCE` or the `PROFILES`, under the roles of a study's own."""
        files = [file for file in self.files if file.role.startswith(prefix)]
        return Sources(tuple(_as(file.role.removeprefix(prefix), file) for file in files))


def fetch_sources(study: Study, mirror: str | None, downloads: Path) -> Sources:
    """Download what the study and its sorted cells need, and list the user's own files."""
    files = [*_own_files(study), *_fetch(study, mirror, downloads)]
    for address in filter(is_url, study.gene_sets):
        files.append(_as("gene sets", download_address(address, downloads)))
    references = {
        REFERENCE: study.proportions.reference if study.proportions else None,
        PROFILES: study.profiles,
    }
    for prefix, reference in references.items():
        if isinstance(reference, Reference):
            found = fetch_sources(reference_study(study, reference), mirror, downloads)
            files += [_as(prefix + file.role, file) for file in found.files]
    return Sources(tuple(files))


def reference_study(study: Study, reference: Reference) -> Study:
    """Sorted or single cells, as a study of their own.

    If they name no values, they lie among the study's own samples, and are read as those are.
    """
    given = reference.model_dump(exclude_defaults=True, exclude={"column", "donor"})
    if reference.geo or reference.expression:
        return Study(**given)
    unrelated = {"select": {}, "proportions": None, "profiles": None, "gene_sets": []}
    return study.model_copy(update=unrelated | given)


Settings = Study


def reference_settings(study: Study) -> Study | None:
    reference = study.proportions and study.proportions.reference
    return reference_study(study, reference) if reference else None


def _own_files(study: Study) -> Iterator[Source]:
    named: list[tuple[str, str | Path | None]] = []
    if study.expression:
        named += [("expression", path) for path in _list_files(study.expression)]
    named += [(key, getattr(study, key)) for key in ("samples", "annotation", "transcripts")]
    named += [("gene sets", name) for name in study.gene_sets if not is_url(name)]
    if isinstance(study.profiles, str):
        named.append(("profiles", study.profiles))
    if given := study.proportions:
        named += [("proportions table", given.table), ("proportions signature", given.signature)]
        if given.markers != "blood":
            named.append(("proportions markers", given.markers))
    yield from (_own(role, Path(path)) for role, path in named if path)


def _list_files(expression: str) -> list[Path]:
    found = Path(expression).rglob("*") if Path(expression).is_dir() else glob.glob(expression)  # noqa: PTH207
    return sorted(filter(Path.is_file, map(Path, found))) or [Path(expression)]


def _fetch(study: Study, mirror: str | None, downloads: Path) -> Iterator[Source]:
    sample_files: dict[str, list[str]] = {}
    if study.geo:
        series = as_accession(study.geo, "GSE")
        matrix, header = series_files.fetch_matrix(series, study.platform, mirror, downloads)
        yield _as("series", matrix)
        if study.values == "auto":
            series_files.check_measures_expression(series, header)
        elsewhere = study.raw or study.cel or study.expression
        if not elsewhere and (study.table or not header.has_values):
            table = series_files.fetch_table(series, header, study.table, mirror, downloads)
            yield _as("table", table)
        if not study.annotation:
            # An analysis can do without symbols, and says so when it has none.
            with suppress(DownloadError):
                yield _as(*series_files.fetch_symbols(series, header, mirror, downloads))
        if study.raw:
            sheet = Path(study.samples) if study.samples else None
            wanted, _ = series_samples(header, sheet, study.select, complete=False)
            files = header.sample_files()
            sample_files = {name: files[name] for name in wanted.index}
    if study.cel or study.raw:
        for role, path, origin in fetch_raw(study, sample_files, mirror, downloads):
            yield Source(role, path, origin, sha256_of(path))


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
