"""The memory and time that a reference of a million cells takes, beside anndata's own reading."""

import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.measure import Measurement
from cssam.core.settings import Reference
from cssam.prepare.proportions.single_cells import from_single_cells

CELLS, GENES, PER_CELL, TYPES, DONORS = 1_000_000, 30_000, 1_000, 20, 100
AT_ONCE = 10_000


def write_cells(path: Path) -> None:
    import anndata
    import h5py

    rng = np.random.default_rng(1)
    genes = np.arange(0, GENES, GENES // PER_CELL) + rng.integers(30, size=(AT_ONCE, PER_CELL))
    counts = rng.geometric(0.5, genes.size).astype(np.float32)
    starts = np.arange(0, genes.size + 1, PER_CELL, dtype=np.int32)
    block = sparse.csr_matrix((counts, genes.ravel().astype(np.int32), starts), (AT_ONCE, GENES))
    labels = {
        "cell_type": rng.integers(TYPES, size=CELLS),
        "donor": rng.integers(DONORS, size=CELLS),
    }
    obs, var = (
        pd.DataFrame(labels).rename(str),
        pd.DataFrame(index=range(GENES)).rename("G{}".format),
    )
    anndata.AnnData(obs=obs, var=var).write_h5ad(path)
    with h5py.File(path, "a") as file:
        anndata.io.write_elem(file, "X", block)
        stored = anndata.io.sparse_dataset(file["X"])
        for _ in range(CELLS // AT_ONCE - 1):
            stored.append(block)


def in_blocks(path: Path) -> None:
    from_single_cells(path, Reference(column="cell_type"))


def read_whole(path: Path) -> None:
    import anndata

    anndata.read_h5ad(path)


def _cost(work: Callable[[Path], None], path: Path) -> tuple[float, float]:
    start = time.process_time()
    work(path)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def _apart(work: Callable[[Path], None], path: Path) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_cost, work, path).result()


def run() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cells.h5ad"
        _apart(write_cells, path)
        yield Measurement("A million cells: the file", path.stat().st_size / 2**30, "GB")
        for name, work in (("cssam's profiles", in_blocks), ("anndata.read_h5ad", read_whole)):
            seconds, peak = _apart(work, path)
            yield Measurement(f"A million cells, {name}: peak memory", peak, "GB")
            yield Measurement(f"A million cells, {name}: time", seconds, "CPU s")
