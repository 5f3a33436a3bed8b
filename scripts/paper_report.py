from pathlib import Path

from cssam.cli.job import job
from cssam.studies.paper.claims import write_claims
from cssam.studies.paper.page import write_paper_report

with job(snakemake):
    mixtures, groups = Path(snakemake.input.measures).parent, Path(snakemake.input.summary).parent
    paper, simulated = Path(snakemake.output.page).parent, snakemake.params.simulated
    write_claims(mixtures, groups, paper, simulated)
    write_paper_report(paper, simulated, snakemake.params.datasets)
