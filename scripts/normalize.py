from pathlib import Path

from cssam.cli.job import job, log_notes
from cssam.core.settings import Study
from cssam.io.results.folder import write_dataset
from cssam.io.sources import read_sources
from cssam.prepare.load import load_dataset

with job(snakemake):
    dataset = load_dataset(
        Study.model_validate(snakemake.params.settings), read_sources(Path(snakemake.input.sources))
    )
    write_dataset(Path(snakemake.output.expression).parent, dataset)
    log_notes(dataset.notes)
