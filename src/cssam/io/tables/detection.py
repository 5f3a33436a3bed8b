"""The columns of detection p-values that Illumina's tables have beside each sample."""

import numpy as np

from cssam.io.tables.headings import detected_sample, sample_of_betas
from cssam.io.tables.table_cells import Table

HIGHEST_P = 0.01


def coarse(p_values: np.ndarray) -> np.ndarray:
    """Three digits tell a failed probe, and a large table's p-values then take little memory."""
    return p_values.clip(-1, 1).astype(np.float16)


def undetected_rows(table: Table, samples: list[int]) -> dict[str, np.ndarray]:
    """By the heading of each sample that has p-values, whether each row failed."""
    header, found = table.header, {}
    named = {sample_of_betas(header[column]): column for column in samples}
    owners = {column: detected_sample(heading) for column, heading in enumerate(header)}
    # A bare "Detection Pval" belongs to the column before it, if that holds for all of them.
    bare = {column: column - 1 for column, owner in owners.items() if owner == ""}
    pairs = bare if set(bare.values()) <= set(samples) else {}
    pairs |= {column: named[owner] for column, owner in owners.items() if owner and owner in named}
    for column, sample in pairs.items():
        p_values = table.numbers(column, table.mark or ".").values
        found[header[sample]] = coarse(p_values) > np.float16(HIGHEST_P)
    return found
