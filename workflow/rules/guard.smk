# Before any job runs: Snakemake deletes whatever lies at a job's outputs.

from cssam.io.atomic import require_writable
from cssam.io.results.ledger import Ledger


def folder_outputs(name):
    if name in DATASETS:
        files = final_files(name)
    else:
        drawing = [rules.mixture_figures, rules.group_figures, rules.paper_report]
        files = [file for each in drawing for file in each.output]
    return [Path(file) for file in files]


def guard_folders():
    for name in FOLDERS:
        outputs = folder_outputs(name)
        folder = next(file.parent for file in outputs if file.name == "report.html")
        study, ledger = DATASETS.get(name), Ledger(folder)
        if study and study.gene_sets:
            outputs.append(folder / "sets.parquet")
        ledger.check(outputs, own_files(study) if study else [])
        if not workflow.output_settings.dryrun:
            require_writable(folder, folder / "steps", folder.parents[1] / "logs" / name)
            ledger.catch_up()
    if not workflow.output_settings.dryrun:
        Ledger(Path(rules.slides.output.folder).parents[1]).catch_up()


if workflow.is_main_process:
    with plain_errors():
        guard_folders()
