from pathlib import Path

from cssam.cli.job import logged
from cssam.core.settings import Study
from cssam.report.dataset import write_dataset_report

with logged(snakemake.log[0]):
    folder = Path(snakemake.output.page).parent
    write_dataset_report(
        folder, snakemake.wildcards.dataset, Study.model_validate(snakemake.params.settings)
    )
