"""With this folder on PYTHONPATH, each job adds its cost to jobs.tsv in the output folder."""

import atexit
import resource
import sys
from pathlib import Path


@atexit.register
def note_cost() -> None:
    if hasattr(job := getattr(sys.modules["__main__"], "snakemake", None), "rule"):
        used = resource.getrusage(resource.RUSAGE_SELF)
        costs = used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, job.resources.get("mem_mb")
        with Path("jobs.tsv").open("a") as file:
            print(job.rule, *costs, sep="\t", file=file)
