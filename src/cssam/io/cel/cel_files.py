"""Find CEL files in folders and archives, and name their samples."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from cssam.core.errors import InputError, name_some
from cssam.io.cel.archives import MAX_FILE_BYTES, member_label, members
from cssam.io.cel.cel import Cel, parse_cel
from cssam.io.limits import read_unpacked

CEL_ENDING = re.compile(r"\.cel(\.gz|\.bz2|\.xz|\.zst)?$", re.IGNORECASE)
GEO_SAMPLE = re.compile(r"GSM\d+(?![a-z\d])", re.IGNORECASE)
UNREADABLE = re.compile("[\0-\x1f\ud800-\udfff]")  # surrogates stand for undecodable bytes


@dataclass(frozen=True)
class CelFile:
    sample: str
    label: str
    """What messages call the file."""
    read: Callable[[], bytes]

    def load(self) -> Cel:
        return parse_cel(self.read(), self.label)


def sample_name(file_name: str) -> str:
    """The GSM id with which a name starts, or else the name without .CEL or .CEL.gz."""
    accession = GEO_SAMPLE.match(file_name)
    return accession[0].upper() if accession else CEL_ENDING.sub("", file_name)


def is_cel(name: str) -> bool:
    """Hidden files don't count: macOS leaves a "._a.CEL" beside each file that it copies."""
    return bool(CEL_ENDING.search(name)) and not name.startswith(".")


def files_in(source: Path) -> list[Path]:
    """What `cel:` means: an archive, a folder's CEL files or, if it has none, its subfolders'."""
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise InputError(f"{source} does not exist. Set `cel` to a folder or archive of CEL files.")
    for pattern in ("*", "**/*"):
        if found := sorted(path for path in source.glob(pattern) if is_cel(path.name)):
            return found
    raise InputError(
        f"{source} holds no .CEL or .CEL.gz file. If they are in an archive, set `cel` to that."
    )


def cel_files(paths: list[Path], samples: Collection[str] | None = None) -> Iterator[CelFile]:
    """The files of the wanted samples, among CEL files and archives. Read each before the next."""
    labels: dict[str, str] = {}
    for name, label, read in _entries(paths):
        sample = sample_name(name)
        if not is_cel(name) or (samples is not None and sample not in samples):
            continue
        if UNREADABLE.search(name):
            raise InputError(f"The name of {label!r} is not plain UTF-8 text. Rename the file.")
        if sample in labels:
            raise InputError(
                f"{labels[sample]} and {label} are both sample {sample}. Remove or rename one."
            )
        labels[sample] = label
        yield CelFile(sample, label, read)
    where = name_some((path.name for path in paths), 3)
    if missing := [sample for sample in samples or () if sample not in labels]:
        raise InputError(
            f"There is no CEL file for {name_some(missing)} in {where}. "
            "Use `select` to leave such samples out."
        )
    if not labels:
        raise InputError(f"There is no .CEL or .CEL.gz file in {where}.")


def _entries(paths: list[Path]) -> Iterator[tuple[str, str, Callable[[], bytes]]]:
    for path in paths:
        if is_cel(path.name):
            yield path.name, str(path), partial(read_unpacked, path, MAX_FILE_BYTES)
            continue
        for name, read in members(path):
            # Windows' zip tools have written backslashes.
            yield PurePosixPath(name.replace("\\", "/")).name, member_label(name, path), read
