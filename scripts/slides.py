from pathlib import Path

from cssam.cli.job import job
from cssam.studies.slides.figures import write_slides

with job(snakemake) as ledger:
    write_slides(Path(snakemake.output.folder))
    print(f"The figures and tables are in {ledger.folder.absolute()}.")
