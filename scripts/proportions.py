from pathlib import Path

from cssam.cli.job import job, log_notes
from cssam.core.settings import Study
from cssam.io.results.folder import read_dataset, write_proportions
from cssam.io.sources import read_sources
from cssam.prepare.proportions.find import find_proportions

with job(snakemake):
    folder = Path(snakemake.output.fractions).parent
    study = Study.model_validate(snakemake.params.settings)
    sources = read_sources(Path(snakemake.input.sources))
    proportions = find_proportions(study, read_dataset(folder), sources)
    write_proportions(folder, proportions)
    log_notes(proportions.notes)
