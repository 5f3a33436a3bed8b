"""A chip's layout: which cells are the perfect-match probes of which probe set."""

from dataclasses import dataclass

import numpy as np

from cssam.io.cel.parsing import MAX_CELLS, DamagedError, UnusableError

MAX_PROBE_SETS = 2_000_000
"""Exon arrays, read by exon, have 1.4 million."""


@dataclass(frozen=True)
class Layout:
    chip: str
    """The name that the layout gives itself. A binary CDF has none."""
    shape: tuple[int, int] | None
    """Columns and rows, if stated."""
    probe_sets: list[str]
    sizes: np.ndarray
    """The number of probes in each probe set. It ascends, so that like sets lie together."""
    cells: np.ndarray
    """Each probe's position on the chip, probe set after probe set."""
    left_out: int
    """Units that do not measure expression, or that have no perfect-match probe."""


def build_layout(
    chip: str,
    shape: tuple[int, int] | None,
    names: list[bytes],
    sizes: list[int],
    cells: np.ndarray,
    perfect: np.ndarray,
    other_units: int = 0,
) -> Layout:
    """Keep the perfect-match cells, given all the cells of each expression unit in turn."""
    if other_units > len(names):
        raise UnusableError("is not for an expression chip, and other chips are not supported")
    if len(set(names)) < len(names) or not all(names):
        raise DamagedError("its probe sets do not each have a name of their own")
    owners, cells = np.repeat(np.arange(len(names)), sizes)[perfect], cells[perfect]
    if not len(cells):
        raise DamagedError("it has no probe sets")
    if cells.min() < 0 or cells.max() >= (shape[0] * shape[1] if shape else MAX_CELLS):
        raise DamagedError("it has cells that lie outside the chip")
    probes = np.bincount(owners)
    kept = np.argsort(probes, kind="stable")[np.count_nonzero(probes == 0) :]
    return Layout(
        chip,
        shape,
        probe_sets=[names[number].decode("latin-1") for number in kept],
        sizes=probes[kept],
        cells=cells[np.argsort(probes[owners], kind="stable")].astype(np.intp),
        left_out=other_units + len(names) - len(kept),
    )


def check_size(probe_sets: int, cells: int) -> None:
    """Refuse a layout's own counts before anything is allocated for them."""
    if not 0 <= probe_sets <= MAX_PROBE_SETS or cells > 2 * MAX_CELLS:
        raise DamagedError(
            f"it states more than {MAX_PROBE_SETS:,} probe sets or {2 * MAX_CELLS:,} probes"
        )
