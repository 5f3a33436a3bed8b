from pathlib import Path

from cssam.cli.job import job
from cssam.core.settings import Study
from cssam.report.dataset import write_dataset_report

with job(snakemake) as ledger:
    study = Study.model_validate(snakemake.params.settings)
    asked = {"proportions": study.proportions, "validate": study.validation}
    asked["merge"] = study.is_compared
    ledger.withdraw(*(stage for stage, is_asked in asked.items() if not is_asked))
    figures = Path(snakemake.output.figures, "figures")
    figures.mkdir(parents=True)
    write_dataset_report(ledger.folder, snakemake.wildcards.dataset, study, figures)
