from pathlib import Path

from cssam.cli.job import log_notes, logged
from cssam.core.settings import Study
from cssam.io.results.folder import read_dataset, write_proportions
from cssam.io.sources import read_sources
from cssam.prepare.load import load_reference
from cssam.prepare.proportions.find import find_proportions

with logged(snakemake.log[0]):
    folder, settings = (
        Path(snakemake.output.fractions).parent,
        Study.model_validate(snakemake.params.settings),
    )
    reference = load_reference(settings, read_sources(Path(snakemake.input.sources)))
    proportions = find_proportions(settings["proportions"], read_dataset(folder), reference)
    write_proportions(folder, proportions)
    log_notes(proportions.notes)
