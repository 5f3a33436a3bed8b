from pathlib import Path

from cssam.cli.job import logged
from cssam.core.settings import Study
from cssam.studies.validate.outputs import write_validation

with logged(snakemake.log[0]):
    write_validation(
        Path(snakemake.output.measures).parent, Study.model_validate(snakemake.params.settings)
    )
