# Memory and run time from the size of a job's data. Each doubles on a retry.

import json
from math import ceil

# Python with numba, and on a cluster two Snakemake processes around it.
BASE_MB = 1000
BASE_MINUTES = 10


def memory(megabytes):
    """`megabytes(wildcards, input)` is what a job needs on top of the base."""
    return lambda wildcards, input, attempt: ceil(
        (BASE_MB + megabytes(wildcards, input)) * 2 ** (attempt - 1)
    )


def minutes(seconds):
    """`seconds(wildcards, input)` is a job's expected time. A node may be three times slower."""
    return lambda wildcards, input, attempt: ceil(
        (BASE_MINUTES + 3 * seconds(wildcards, input) / 60) * 2 ** (attempt - 1)
    )


def per_data_mb(amount):
    """Judged from the source files, as a group of jobs is submitted before its tables exist."""
    return lambda wildcards, input: amount * sum(map(matrix_mb, source_files(input)))


def source_files(input):
    path = Path(input.sources)
    return json.loads(path.read_text())["files"] if path.exists() else []


def matrix_mb(source):
    """Roughly what a file's values take as a matrix of floats."""
    path, role = Path(source["path"]), source["role"].removeprefix("reference ")
    if role not in ("series", "table", "expression", "cel") or not path.is_file():
        return 0
    swelling = 0.1 if role == "cel" else 1 if path.suffix in (".tsv", ".csv", ".txt") else 3
    return swelling * path.stat().st_size / 1e6


def prepared_works(input):
    """Empty until the checkpoint has run."""
    path = Path(input.prepared, "work.json")
    return read_works(path) if path.exists() else []


def shard_mb(wildcards, input):
    shard = Shard.named(wildcards)
    parts = [part for work in prepared_works(input) for part in work.parts_of(shard)]
    return 100 + max((part.megabytes for part in parts), default=0)


def shard_seconds(wildcards, input):
    return sum(work.seconds(Shard.named(wildcards)) for work in prepared_works(input))


def merge_mb(wildcards, input):
    parts = [part for work in prepared_works(input) for part in work.parts]
    scores = sum(part.size * part.bytes_per_labelling for part in parts)
    return (6 * scores + 500 * sum(part.rows for part in parts)) / 1e6


def merge_seconds(wildcards, input):
    return merge_mb(wildcards, input) / 20 + len(input) / 10
