"""The files that config/demo.yaml analyses, and the truth to check its results against."""

from pathlib import Path

import numpy as np
import pandas as pd

from cssam.io.atomic import atomic_path
from cssam.studies.demo.studies import simulate_kidney, simulate_rat


def write_demo_inputs(folder: Path, cell_counts: Path, seed: int = 1) -> None:
    """Write simulated_{rat,kidney}_{expression,samples,truth}.tsv."""
    rng = np.random.default_rng(seed)
    studies = {
        "rat": simulate_rat(rng),
        "kidney": simulate_kidney(rng, pd.read_csv(cell_counts, sep="\t", index_col=0)),
    }
    for name, study in studies.items():
        for part, table in vars(study).items():
            with atomic_path(folder / f"simulated_{name}_{part}.tsv") as path:
                table.round(4).to_csv(path, sep="\t")
