import pickle
from pathlib import Path

from cssam.cli.job import job, log_notes
from cssam.inference.fdr.tables import build_result
from cssam.inference.permute.plan import read_works
from cssam.inference.permute.shards import load_experiment, merge_shards
from cssam.io.results.folder import write_result

with job(snakemake):
    prepared, shards = Path(snakemake.input.prepared), list(map(Path, snakemake.input.shards))
    design = pickle.loads((prepared / "design.pickle").read_bytes())
    works = read_works(prepared / "work.json")
    experiments = [load_experiment(prepared, work.key) for work in works]
    tallies = [
        merge_shards(work, [shard for shard in shards if shard.parent.name == work.key])
        for work in works
    ]
    result = build_result(design, experiments, tallies)
    write_result(Path(snakemake.output.genes).parent, result)
    log_notes(note for note in result.notes if note not in design.notes)
