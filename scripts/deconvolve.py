import pickle
from pathlib import Path

from cssam.cli.job import job, log_notes
from cssam.core.settings import Study
from cssam.inference.design.settings import design_from_settings
from cssam.inference.permute.experiment import Experiment
from cssam.inference.permute.plan import write_works
from cssam.inference.permute.shards import save_experiment
from cssam.io.results.folder import read_dataset, read_proportions

with job(snakemake):
    folder, settings = (
        Path(snakemake.input[0]).parent,
        Study.model_validate(snakemake.params.settings),
    )
    proportions = read_proportions(folder) if "proportions" in settings else None
    design = design_from_settings(read_dataset(folder), proportions, settings)
    log_notes(design.notes)

    prepared = Path(snakemake.output.prepared)
    relabelling = settings["relabel"], settings["permutations"], settings["seed"]
    experiments = (Experiment(comparison, *relabelling) for comparison in design.comparisons)
    write_works(prepared / "work.json", [save_experiment(prepared, each) for each in experiments])
    (prepared / "design.pickle").write_bytes(pickle.dumps(design))
