from pathlib import Path

from cssam.cli.job import logged
from cssam.studies.slides.figures import write_slides

with logged(snakemake.log[0]):
    write_slides(Path(snakemake.output.folder))
    print(f"The figures and tables are in {Path(snakemake.output.folder).absolute()}.")
