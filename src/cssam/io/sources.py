"""Gather every file that a dataset rests on, and record where each came from."""

import json
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cssam.core.errors import InputError, name_some
from cssam.io.atomic import atomic_path
from cssam.io.geo.download import Download, sha256_of
from cssam.io.geo.failures import NotFound, Unreachable
from cssam.io.geo.places import as_accession

Settings = Mapping[str, Any]
REFERENCE = "reference "
"""Starts the roles of the files that hold the sorted cells, where those are from elsewhere."""


@dataclass(frozen=True)
class Source:
    role: str
    path: Path
    origin: str
    sha256: str


@dataclass(frozen=True)
class Sources:
    files: tuple[Source, ...]

    def paths(self, role: str) -> list[Path]:
        return [file.path for file in self.files if file.role == role]

    def path(self, role: str) -> Path | None:
        return next(iter(self.paths(role)), None)

    def of_reference(self) -> "Sources":
        files = [file for file in self.files if file.role.startswith(REFERENCE)]
        return Sources(tuple(_as(file.role.removeprefix(REFERENCE), file) for file in files))


def fetch_sources(settings: Settings, mirror: str | None, downloads: Path) -> Sources:
    """Download what the dataset and its sorted cells need, and list the user's own files."""
    own = [_own(role, path) for role, path in own_files(settings)]
    files = [*_fetch(settings, mirror, downloads), *own]
    if reference := reference_settings(settings):
        files += [_as(REFERENCE + file.role, file) for file in _fetch(reference, mirror, downloads)]
    return Sources(tuple(files))


def reference_settings(settings: Settings) -> Settings | None:
    """The sorted cells of `proportions.reference`, described as a dataset of their own."""
    reference = (settings.get("proportions") or {}).get("reference")
    if not reference:
        return None
    if reference.get("geo") or reference.get("expression"):
        return dict(reference)
    inherited = {key: settings[key] for key in settings.keys() - {"select", "proportions"}}
    return inherited | dict(reference)


def own_files(settings: Settings) -> list[tuple[str, Path]]:
    """The user's tables that the dataset reads, each with its role."""
    proportions = settings.get("proportions") or {}
    tables = ("expression", "samples", "annotation")
    named = [
        *((key, settings.get(key)) for key in tables),
        *((REFERENCE + key, (reference_settings(settings) or {}).get(key)) for key in tables),
        *((f"proportions {key}", proportions.get(key)) for key in ("table", "signature")),
    ]
    if proportions.get("markers") != "blood":
        named.append(("proportions markers", proportions.get("markers")))
    return [(role, Path(path)) for role, path in named if path]


def _fetch(settings: Settings, mirror: str | None, downloads: Path) -> Iterator[Source]:
    # Imports are late, so that a dataset pays only for the readers that its kind needs.
    sample_files: dict[str, list[str]] = {}
    if settings.get("geo"):
        sample_files = yield from _fetch_series(settings, mirror, downloads)
    if settings.get("cel") or settings.get("raw"):
        from cssam.io.geo.raw import fetch_raw

        for role, path, origin in fetch_raw(settings, sample_files, mirror, downloads):
            yield Source(role, path, origin, sha256_of(path))


def _fetch_series(
    settings: Settings, mirror: str | None, downloads: Path
) -> Generator[Source, None, dict[str, list[str]]]:
    """Yields the series' files. Returns the addresses of the raw files that are wanted."""
    from cssam.io.geo import series_files as geo

    series = as_accession(settings["geo"], "GSE")
    matrix, header = geo.fetch_matrix(series, settings.get("platform"), mirror, downloads)
    yield _as("series", matrix)
    if settings.get("values", "auto") == "auto":
        geo.check_measures_expression(series, header)
    elsewhere = any(settings.get(key) for key in ("raw", "cel", "expression"))
    if not elsewhere and (settings.get("table") or not header.has_values):
        yield _as(
            "table", geo.fetch_table(series, header, settings.get("table"), mirror, downloads)
        )
    if not settings.get("annotation"):
        # An analysis can do without symbols, and says so when it has none.
        with suppress(NotFound, Unreachable):
            yield _as(*geo.fetch_symbols(series, header, mirror, downloads))
    if not settings.get("raw"):
        return {}
    from cssam.io.selection import series_samples

    sheet = Path(settings["samples"]) if settings.get("samples") else None
    wanted, _ = series_samples(header, sheet, settings.get("select"), complete=False)
    return {name: files for name, files in header.sample_files().items() if name in wanted.index}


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
