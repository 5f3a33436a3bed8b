"""The files that `validate: pure_samples` adds to a dataset's results."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from cssam.core.settings import Study
from cssam.core.simulated import SIMULATED
from cssam.io.atomic import atomic_path
from cssam.io.results.folder import read_dataset, read_proportions
from cssam.io.results.tsv import write_tsv
from cssam.report.figures.style import figure_style, panel_grid, save_figure, title_panels
from cssam.studies.validate.density import add_density_key, draw_density, draw_diagonals
from cssam.studies.validate.measures import measure_table
from cssam.studies.validate.pure_samples import Validation, compare_with_pure_samples


def validate_folder(folder: Path, study: Study) -> Validation:
    expression = read_dataset(folder).expression
    return compare_with_pure_samples(expression, read_proportions(folder), study.scale)


def write_validation(folder: Path, study: Study) -> None:
    """Write validation.tsv (the measures), .parquet (the profiles), .png and .pdf."""
    validation = validate_folder(folder, study)
    measures = measure_table(validation)
    if study.simulated:
        measures["data"] = SIMULATED
    write_tsv(measures, folder / "validation.tsv")
    with atomic_path(folder / "validation.parquet") as path:
        _profile_table(validation).to_parquet(path, index=False)
    save_figure(profile_figure(validation), folder / "validation", study.simulated)


@figure_style()
def profile_figure(validation: Validation) -> Figure:
    """Each deconvolved profile against the mean of its pure samples: the paper's Figure 2."""
    cell_types = list(validation.pure)
    columns = min(len(cell_types), 3)
    figure, panels = panel_grid(len(cell_types), row_height=2.3, width=0.6 + 2.2 * columns)
    norm = LogNorm()
    for axes, cell_type in zip(panels, cell_types, strict=True):
        pure, deconvolved = validation.pure_mean(cell_type), validation.deconvolved[cell_type]
        image = draw_density(axes, pure, deconvolved, norm)
        r = validation.profile_correlation(cell_type)
        axes.text(0.96, 0.05, f"r = {r:.3f}", ha="right", transform=axes.transAxes)
        axes.set_xlabel("Measured in pure samples (log2)")
    for axes in panels[::columns]:
        axes.set_ylabel("Deconvolved from mixtures (log2)")
    draw_diagonals(panels)
    add_density_key(image, panels[columns - 1], "Features")
    title_panels(panels, cell_types)
    return figure


def _profile_table(validation: Validation) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame(
            {
                "cell_type": cell_type,
                "feature": validation.features,
                "deconvolved": profile,
                "pure": validation.pure_mean(cell_type) if cell_type in validation.pure else np.nan,
            }
        )
        for cell_type, profile in validation.deconvolved.items()
    )
