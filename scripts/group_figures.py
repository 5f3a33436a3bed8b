from pathlib import Path

from cssam.cli.job import logged
from cssam.core.settings import Study
from cssam.studies.paper.group_figures import write_group_figures

with logged(snakemake.log[0]):
    groups, paper = Path(snakemake.input.summary).parent, Path(snakemake.output[0]).parent
    write_group_figures(groups, paper, Study.model_validate(snakemake.params.settings))
