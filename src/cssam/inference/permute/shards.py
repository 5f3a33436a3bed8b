"""The files that pass from job to job: prepared experiments, and the tallies of their shards."""

import hashlib
import pickle
import zipfile
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

import numpy as np

from cssam.core.errors import InputError
from cssam.core.fingerprint import code_fingerprint
from cssam.inference.permute.cost import core_time
from cssam.inference.permute.experiment import MOST_LABELLINGS, Experiment
from cssam.inference.permute.plan import Shard, Work
from cssam.inference.permute.samplers import BLOCK
from cssam.inference.permute.tally import Tally, add_tallies
from cssam.io.atomic import atomic_path


def save_experiment(folder: Path, experiment: Experiment) -> Work:
    """Store an experiment for its shards, and measure its cost. An endless one is refused."""
    # The probe also compiles the kernels, so that the shards need not each do so.
    seconds = max(experiment.seconds_per_labelling(), 1e-7)
    name, size = experiment.comparison.name, experiment.size
    if size > MOST_LABELLINGS:
        count = f"{size:,}" if size < 10**15 else f"{Decimal(size):.1e}"
        raise InputError(
            f"{name} has {count} relabellings to run, which would take about "
            f"{core_time(size * Decimal(seconds))}. The limit is {MOST_LABELLINGS:,}. "
            "Set `permutations` to a number such as 100000."
        )
    key, one = _cache_key(experiment), experiment.tally(0, 1)
    with atomic_path(folder / f"{key}.pickle") as path, path.open("wb") as file:
        pickle.dump(experiment, file, pickle.HIGHEST_PROTOCOL)
    return Work(name, key, size, BLOCK, seconds, one.scores.nbytes + one.weights.nbytes)


def load_experiment(folder: Path, key: str) -> Experiment:
    with (folder / f"{key}.pickle").open("rb") as file:
        experiment = pickle.load(file)
    if _cache_key(experiment) != key:
        raise InputError("cssam or NumPy has changed since the groups were fitted. Run again.")
    return experiment


def _cache_key(experiment: Experiment) -> str:
    # NumPy does not promise the same random numbers from one version to the next.
    made_by = repr((experiment.key, code_fingerprint(Path(__file__)), np.__version__))
    return hashlib.sha256(made_by.encode()).hexdigest()[:20]


def write_shard(path: Path, shard: Shard, tally: Tally) -> None:
    with atomic_path(path) as scratch:
        np.savez(scratch, allow_pickle=False, shard=np.array(shard.name), **tally.arrays())


def merge_shards(work: Work, paths: Sequence[Path]) -> Tally:
    """The tally of all of `work`, from shards in order. They are read one at a time."""
    return add_tallies(_checked_tallies(work, paths))


def _checked_tallies(work: Work, paths: Sequence[Path]) -> Iterator[Tally]:
    reached = 0
    for path in paths:
        shard, tally = _read_shard(path)
        if shard.key != work.key or shard.stop > work.size:
            raise _bad_shard(path, "was made from other data, settings or code")
        if shard.start < reached or not path.match(shard.name):
            raise _bad_shard(path, f"doubles the shard {shard.start}-{shard.stop}")
        if shard.start > reached:
            raise _missing(work, reached, shard.start)
        reached = shard.stop
        yield tally
    if reached < work.size:
        raise _missing(work, reached, work.size)


def _read_shard(path: Path) -> tuple[Shard, Tally]:
    try:
        # Reading checks each array against the CRC that the zip format stores with it.
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            key, _, edges = str(arrays["shard"]).removesuffix(".npz").partition("/")
            shard, tally = Shard(key, *map(int, edges.split("-"))), Tally.from_arrays(arrays)
    except FileNotFoundError as error:
        raise InputError(f"The shard {path} is missing. Run again to make it.") from error
    except (zipfile.BadZipFile, OSError, EOFError, KeyError, RuntimeError, ValueError) as error:
        raise _bad_shard(path, "is damaged") from error
    if len(tally.weights) != shard.size or len(tally.scores) != shard.size:
        raise _bad_shard(path, "is damaged")
    return shard, tally


def _bad_shard(path: Path, problem: str) -> InputError:
    return InputError(f"The shard {path} {problem}. Delete it and run again.")


def _missing(work: Work, start: int, stop: int) -> InputError:
    return InputError(
        f"{work.contrast}: the shard of relabellings {start:,} to {stop:,} is missing. "
        "Run again to make it."
    )
