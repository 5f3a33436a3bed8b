from pathlib import Path

from cssam.cli.job import job, log_notes
from cssam.api.expression import prepare_expression
from cssam.core.settings import Study
from cssam.io.results.folder import write_dataset
from cssam.io.sources import read_sources

with job(snakemake) as ledger:
    study = Study.model_validate(snakemake.params.settings)
    dataset = prepare_expression(study, read_sources(Path(snakemake.input.sources)))
    write_dataset(ledger.folder, dataset)
    log_notes(dataset.notes)
