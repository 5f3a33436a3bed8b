from pathlib import Path

from cssam.cli.job import logged
from cssam.core.settings import Study
from cssam.io.sources import fetch_sources, write_sources

with logged(snakemake.log[0]):
    settings, mirror = Study.model_validate(snakemake.params.settings), snakemake.params.mirror
    sources = fetch_sources(settings, mirror, Path("resources/downloads"))
    write_sources(Path(snakemake.output.sources), sources)
