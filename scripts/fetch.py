from pathlib import Path

from cssam.cli.job import job
from cssam.api.fetch import fetch
from cssam.core.settings import Study
from cssam.io.sources import write_sources

with job(snakemake):
    study, mirror = Study.model_validate(snakemake.params.settings), snakemake.params.mirror
    sources = fetch(study, mirror, Path("resources/downloads"))
    write_sources(Path(snakemake.output.sources), sources)
