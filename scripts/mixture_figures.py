from pathlib import Path

from cssam.cli.job import job
from cssam.core.settings import Study
from cssam.studies.paper.mixture_figures import write_mixture_figures

with job(snakemake):
    mixtures, paper = Path(snakemake.input.measures).parent, Path(snakemake.output[0]).parent
    write_mixture_figures(mixtures, paper, Study.model_validate(snakemake.params.settings))
