from pathlib import Path

from cssam.cli.job import job, log_notes
from cssam.inference.run import merge_jobs
from cssam.io.results.folder import write_result

with job(snakemake):
    result = merge_jobs(Path(snakemake.input.prepared), list(map(Path, snakemake.input.shards)))
    write_result(Path(snakemake.output.genes).parent, result)
    log_notes(result.notes)
