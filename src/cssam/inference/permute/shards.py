"""A shard's file: the tallies of some tests over one range of labellings."""

import tokenize
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from cssam.core.errors import InputError
from cssam.inference.permute.plan import Part, Shard, Work, best_cover
from cssam.inference.permute.tally import Tally, add_tallies
from cssam.io.atomic import atomic_path

# NumPy parses an array's header as Python before the zip's CRC is checked.
_DAMAGE = (
    *(zipfile.BadZipFile, OSError, EOFError, KeyError, RuntimeError),
    *(ValueError, TypeError, SyntaxError, tokenize.TokenError),
)


def write_shard(path: Path, shard: Shard, tallies: Mapping[str, Tally]) -> None:
    """`tallies` are by their tests' keys."""
    arrays = {
        f"{key}.{name}": array
        for key, tally in tallies.items()
        for name, array in tally.arrays().items()
    }
    names = np.array([shard.name, *arrays])
    with atomic_path(path) as scratch:
        np.savez(scratch, allow_pickle=False, names=names, **arrays)


def merge_shards(part: Part, work: Work, paths: Sequence[Path]) -> Tally:
    """The whole tally of one test, from those shards that hold it. They are read one at a time."""
    return add_tallies(_tallies(part, work, paths))


def _tallies(part: Part, work: Work, paths: Sequence[Path]) -> Iterator[Tally]:
    by_shard = {shard: path for path in paths if (shard := Shard.at(path))}
    reached = 0
    for shard in [*best_cover(part, work, by_shard), Shard("", part.size, part.size)]:
        if shard.start > reached:
            raise InputError(
                f"{work.contrast}: the shard of relabellings {reached:,} to {shard.start:,} is "
                "missing. Run again to make it."
            )
        if shard.key:
            yield _read(by_shard[shard], shard, part)
        reached = shard.stop


def _read(path: Path, shard: Shard, part: Part) -> Tally:
    try:
        # Reading checks each array against the CRC that the zip format stores with it.
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            made_as, *names = map(str, arrays["names"])
            own = {
                name.removeprefix(f"{part.key}."): arrays[name]
                for name in names
                if name.startswith(part.key)
            }
    except FileNotFoundError as error:
        raise InputError(f"The shard {path} is missing. Run again to make it.") from error
    except _DAMAGE as error:
        raise InputError(f"The shard {path} is damaged. Delete it and run again.") from error
    if made_as != shard.name:
        raise InputError(f"The shard {path} is a copy of {made_as}. Delete it and run again.")
    return Tally.from_arrays(own)
