from pathlib import Path

from cssam.cli.job import job
from cssam.core.settings import Study
from cssam.studies.paper.group_figures import write_group_figures

with job(snakemake):
    groups, paper = Path(snakemake.input.summary).parent, Path(snakemake.output[0]).parent
    write_group_figures(groups, paper, Study.model_validate(snakemake.params.settings))
