from pathlib import Path

from cssam.cli.job import log_notes, logged
from cssam.core.settings import Study
from cssam.io.results.folder import read_dataset, write_proportions
from cssam.io.sources import read_sources
from cssam.prepare.proportions.find import find_proportions

with logged(snakemake.log[0]):
    folder = Path(snakemake.output.fractions).parent
    study = Study.model_validate(snakemake.params.settings)
    sources = read_sources(Path(snakemake.input.sources))
    proportions = find_proportions(study, read_dataset(folder), sources)
    write_proportions(folder, proportions)
    log_notes(proportions.notes)
