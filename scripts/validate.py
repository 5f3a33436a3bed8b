from pathlib import Path

from cssam.cli.job import job
from cssam.core.settings import Study
from cssam.studies.validate.outputs import write_validation

with job(snakemake):
    write_validation(
        Path(snakemake.output.measures).parent, Study.model_validate(snakemake.params.settings)
    )
