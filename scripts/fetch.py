from pathlib import Path

from cssam.cli.job import job
from cssam.core.settings import Study
from cssam.io.sources import fetch_sources, write_sources

with job(snakemake):
    settings, mirror = Study.model_validate(snakemake.params.settings), snakemake.params.mirror
    sources = fetch_sources(settings, mirror, Path("resources/downloads"))
    write_sources(Path(snakemake.output.sources), sources)
