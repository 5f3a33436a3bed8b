# The checked config, and the functions that rules share.

import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from cssam.core.config.files import own_files
from cssam.core.config.load import load_config
from cssam.core.errors import plain_errors
from cssam.core.fingerprint import code_fingerprint
from cssam.inference.permute.cost import describe_cost
from cssam.inference.permute.plan import Capacity, Shard, plan_shards, read_works
from cssam.core.settings import Expression, Study, Tissue
from cssam.shipped import ROOT

MOST_SLOTS = 2000
LIBRARY_VERSIONS = {name: version(name) for name in ("numpy", "pandas", "scipy")}


def checked_config():
    """Config files are read again here, since Snakemake's reading turns `no` into False."""
    if workflow.modifier.is_main_snakefile():
        files, overrides = workflow.config_settings.configfiles, workflow.config_settings.config
    else:
        files, overrides = [], config
    if not files and "datasets" not in overrides:
        files = [ROOT / "config/paper.yaml"]
    return load_config(files, overrides, Path.cwd())


with plain_errors():
    CONFIG = checked_config()
DATASETS = CONFIG.datasets
FOLDERS = [*DATASETS, "paper"] if CONFIG.paper else list(DATASETS)
REPORTS = [f"results/{folder}/report.html" for folder in FOLDERS]

if workflow.is_main_process and not (workflow.dag_settings and workflow.dag_settings.targets):
    logger.info(
        f"Datasets: {', '.join(DATASETS)}",
        extra={"reports": [Path(path).absolute() for path in REPORTS]},
    )


def datasets_where(condition):
    """A wildcard constraint."""
    names = [re.escape(name) for name, settings in DATASETS.items() if condition(settings)]
    return "|".join(names) or "(?!)"


wildcard_constraints:
    dataset=datasets_where(lambda settings: True),
    key="[0-9a-f]+",
    start=r"\d+",
    stop=r"\d+",


def code(script):
    """A parameter that changes with a script and the library code that it uses."""
    return code_fingerprint(ROOT / "scripts" / f"{script}.py")


def settings_of(dataset, only=Study):
    """A stage gets only the settings that it depends on, so a change reruns no earlier stage."""
    return {key: value for key, value in DATASETS[dataset].given(only).items() if key != "shards"}


def file_stamps(dataset):
    """Snakemake alone would miss a file that is replaced by an older one."""
    return [(path.stat().st_size, path.stat().st_mtime_ns) for path in own_files(DATASETS[dataset])]


def dataset_files(dataset):
    """What the analysis and the report read, whichever tests run."""
    files = expand(rules.normalize.output, dataset=dataset)
    if DATASETS[dataset].proportions:
        files += expand(rules.proportions.output, dataset=dataset)
    return files


def report_inputs(dataset):
    files = dataset_files(dataset)
    if DATASETS[dataset].validation:
        files += expand(rules.validate.output, dataset=dataset)
    if DATASETS[dataset].is_compared:
        files += expand(rules.merge.output, dataset=dataset)
    return files


def final_files(dataset):
    """All of them, as Snakemake remakes a missing file only if it is asked for."""
    last = rules.report if DATASETS[dataset].is_compared else rules.quality_report
    return report_inputs(dataset) + expand([*rules.fetch.output, *last.output], dataset=dataset)


def shard_files(wildcards):
    prepared = checkpoints.deconvolve.get(dataset=wildcards.dataset).output.prepared
    plans = planned_shards(wildcards.dataset, Path(prepared))
    folder = f"results/{wildcards.dataset}/cache/shards"
    return [f"{folder}/{shard.name}" for plan in plans for shard in plan.shards]


@cache
def planned_shards(dataset, prepared):
    """Planned once a run, to fit the cores or nodes that this run has."""
    on_cluster = workflow.non_local_exec
    slots = workflow.nodes if on_cluster else workflow.resource_settings.cores
    capacity = Capacity(min(slots or 1, MOST_SLOTS), on_cluster)
    works, count = read_works(prepared / "work.json"), DATASETS[dataset].shards
    plans = plan_shards(works, prepared.parent / "shards", capacity, count)
    if workflow.is_main_process and any(plan.waiting for plan in plans):
        cost = describe_cost(plans, capacity)
        logger.info(f"{dataset}: {cost}", extra={"dataset": dataset, "plans": plans})
    return plans


def has_cel_files(dataset):
    return DATASETS[dataset].raw or DATASETS[dataset].cel


def paper_figures(*numbers):
    files = []
    for number in numbers:
        stem, labels = f"results/paper/figure{number}", {"output": f"Figure {number}"}
        picture = report(f"{stem}.png", "../report/paper_figure.rst", "paper", labels=labels)
        files += [picture, f"{stem}.pdf"]
    return files
