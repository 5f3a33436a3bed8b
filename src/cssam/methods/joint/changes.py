"""The ways in which a gene can change, and the shift that each leaves in a case sample."""

from dataclasses import dataclass

import numpy as np

ENRICHMENTS = (1.0, 8.0)
"""How much more of a gene's RNA a cell type holds than the other cells, cell for cell."""
LARGEST_SHIFT = 3.0
"""In log2, of the whole sample. The sizes go down from it, by SIZE_STEP."""
SIZE_STEP = 1.8
LARGEST_FOLD = 32.0
LEAST_Z = 1.5
"""A smaller change would look like none, and so take weight from the unchanged state."""
EVERY_TYPE = -1


@dataclass(frozen=True)
class Changes:
    shifts: np.ndarray
    """Listed changes x samples: the log2 shift of the whole sample, were it a case."""
    cell_type: np.ndarray
    """Each listed change's cell type, or EVERY_TYPE for a plain shift."""
    effect: np.ndarray
    """Each listed change's log2 fold change inside the cells."""
    free_units: np.ndarray
    """Per cell type, the log2 fold change that is a free change of size 1."""


def list_changes(proportions: np.ndarray, standard_error: float) -> Changes:
    """A grid of changes, down to the least that shows against a plain shift's `standard_error`.

    RNA adds up on the linear scale. So a fold change f, in cells that hold a share r of a gene's
    RNA, multiplies the sample by 1 + (f - 1) r, which is not symmetric in up and down.
    """
    steps = np.log(LARGEST_SHIFT / (LEAST_Z * standard_error)) / np.log(SIZE_STEP)
    sizes = LARGEST_SHIFT / SIZE_STEP ** np.arange(np.clip(int(steps) + 1, 3, 8))
    sizes = np.concatenate([sizes, -sizes])
    rows = [(np.full(len(proportions), size), EVERY_TYPE, size) for size in sizes]
    for cell_type, cells in enumerate(proportions.T):
        for enrichment in ENRICHMENTS:
            share = enrichment * cells / (enrichment * cells + 1 - cells)
            folds = 1 + (2**sizes - 1) / share.mean()
            rows += [
                (np.log2(1 + (fold - 1) * share), cell_type, np.log2(fold))
                for fold in folds
                if 1 / LARGEST_FOLD <= fold <= LARGEST_FOLD
            ]
    shifts, cell_types, effects = map(np.array, zip(*rows, strict=True))
    # A rarer cell type needs a larger change to show, so it is allowed one.
    return Changes(shifts, cell_types, effects, free_units=proportions.mean(axis=0) ** -0.5)


def traces_of(shifts: np.ndarray, is_case: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """What shifts (samples x changes) of the cases leave in the residuals.

    The labels are centred, so that what a gene does in both groups is no evidence of a change.
    """
    return basis.T * (is_case - is_case.mean()) @ shifts
