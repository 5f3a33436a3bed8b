"""Glance at a file's gene ids, to learn which of NCBI's tables are worth fetching.

A wrong glance costs a download or some symbols. What is wrong with a file is for its reader to say.
"""

__lazy_modules__ = ["cssam.io.tables.expression"]

import re
from contextlib import suppress
from pathlib import Path

from cssam.core.errors import InputError
from cssam.io.limits import is_archive, unpacked_chunks
from cssam.io.tables.expression import read_expression

GLANCE = 2**20
LARGEST_READ_WHOLE = 200 * 2**20
FIRST_CELL = re.compile(r'^"?([\w.-]+)', re.MULTILINE)
ENSEMBL_GENE = re.compile(r"ENS[A-Z]*G\d{6,}")
SYMBOL_HEADING = re.compile(r"symbol|gene.?name", re.IGNORECASE)


def ids_in_table(path: Path, sheet: str | None = None) -> list[str]:
    """Some feature ids; none if the table has its own symbols."""
    start = _start(path)
    heading, _, rows = start.partition("\n")
    is_text = "\0" not in start
    if is_text and SYMBOL_HEADING.search(heading):
        return []
    if ensembl := ENSEMBL_GENE.findall(start):
        return ensembl
    if is_text:
        return FIRST_CELL.findall(rows)
    # Single cells can be far larger than their file.
    if path.suffix != ".h5ad" and not is_archive(path) and path.stat().st_size < LARGEST_READ_WHOLE:
        with suppress(InputError):
            table = read_expression(path, sheet)
            return list(table.values.index) if table.symbols is None else []
    return []


def ids_in_gene_sets(path: Path) -> list[str]:
    return [gene.strip() for line in _start(path).split("\n") for gene in line.split("\t")[2:]]


def _start(path: Path) -> str:
    with suppress(InputError):
        start = next(unpacked_chunks(path), b"")[:GLANCE]
        return start.decode(errors="replace").replace("\r", "\n")
    return ""
