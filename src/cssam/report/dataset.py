"""A dataset's report: the page, its figures, the top genes for Excel and the terminal's lines."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cssam.core.result import Result
from cssam.core.simulated import SIMULATED
from cssam.io.atomic import atomic_path
from cssam.io.results.folder import RESULT_FILES
from cssam.io.results.tsv import read_tsv
from cssam.methods.gene_test import WHOLE_SAMPLE
from cssam.report import methods
from cssam.report.cautions import find_cautions
from cssam.report.figures.curves import curves_figure
from cssam.report.figures.quality import composition_figure, distributions_figure, similarity_figure
from cssam.report.figures.style import save_figure
from cssam.report.findings import FINDINGS_FILE, draw_conclusions, finding_lines
from cssam.report.page import Pictures, data_address, write_page
from cssam.report.page_data import MOST_ROWS, gene_data, sample_data
from cssam.report.run import Run, read_run
from cssam.report.spreadsheet import write_spreadsheet
from cssam.report.terms import FDR_LEVELS, terms_of
from cssam.report.top_genes import best_fdr, top_rows

EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
WORKBOOK = "top_genes.xlsx"
VALIDATION_FILES = [f"validation.{kind}" for kind in ("tsv", "parquet", "png", "pdf")]


def write_dataset_report(folder: Path, name: str, settings: Mapping[str, Any]) -> None:
    """Write report.html, findings.txt, figures/ and, if groups were compared, top_genes.xlsx."""
    run = read_run(folder, name, settings)
    cautions = list(find_cautions(run))
    paragraph = methods.methods_paragraph(run)
    summary = run.result.summary.to_dict("records") if run.result else []
    conclusions = draw_conclusions(summary, run.side_labels)

    warnings = [f"{heading}. {text}" for heading, text in cautions]
    stamp = [f"{SIMULATED}: nothing here is a biological finding."] if run.simulated else []
    lines = [*stamp, *warnings, *finding_lines(conclusions)]
    with atomic_path(folder / FINDINGS_FILE) as path:
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    pictures = Pictures(folder)
    validation = None
    if settings.get("validate"):
        measures = read_tsv(folder / "validation.tsv", ["measure", "of", "data"])
        validation = {"measures": measures, "picture": pictures.embed("validation.png")}
    _remove_leftovers(folder, run)
    figures = {}
    for stem, figure in _figures(run):
        # A second format doubles a figure's cost, so only those that go into papers get one.
        formats = ("png", "pdf") if stem.startswith("fdr") else ("png",)
        save_figure(figure, folder / "figures" / stem, run.simulated, formats)
        figures[stem] = pictures.embed(f"figures/{stem}.png")

    write_page(
        folder / "report.html",
        "dataset.html",
        title=name,
        run=run,
        simulated=run.simulated,
        cautions=cautions,
        conclusions=conclusions,
        levels=FDR_LEVELS,
        figures=figures,
        validation=validation,
        genes=_write_genes(folder, run, run.result, [*lines, paragraph]) if run.result else None,
        notes=methods.notes_by_stage(run),
        paragraph=paragraph,
        inputs=methods.input_files(run),
        settings=methods.settings_text(settings),
        versions=methods.versions(),
    )


def _remove_leftovers(folder: Path, run: Run) -> None:
    """What an earlier config wrote and this one does not, which would pass for its results."""
    shutil.rmtree(folder / "figures", ignore_errors=True)
    for wanted, names in (
        (run.result, (*RESULT_FILES, WORKBOOK)),
        (run.proportions, ["proportions.tsv"]),
        (run.settings.get("validate"), VALIDATION_FILES),
    ):
        for name in [] if wanted else names:
            (folder / name).unlink(missing_ok=True)


def _figures(run: Run) -> Iterator[tuple[str, Figure]]:
    """Each figure with its file's stem, in the order in which they claim room on the page."""
    groups, quality = run.sample_groups, run.quality
    yield "distributions", distributions_figure(quality, groups)
    if len(quality.explained):
        yield "similarity", similarity_figure(quality, groups)
    if run.proportions:
        yield "composition", composition_figure(run.proportions.fractions, groups)
    if run.result is None:
        return
    curves = run.result.curves
    titles = {test: terms_of(test).title for test in curves["test"].unique()}
    for number, contrast in enumerate(run.contrasts, 1):
        yield f"fdr_{number}", curves_figure(curves[curves["contrast"] == contrast], titles)
    if "normal_scores" in titles:
        yield from _normal_score_figures(run.result.genes)


def _normal_score_figures(genes: pd.DataFrame) -> Iterator[tuple[str, Figure]]:
    """For the whole sample, and for each cell type in which a gene is called."""
    from cssam.report.figures.normal_scores import normal_score_figure  # late, as it needs SciPy

    lists = genes[genes["test"] == "normal_scores"].groupby(["contrast", "cell_type"], sort=False)
    wanted = (rows for (_, where), rows in lists if where == WHOLE_SAMPLE or rows["called"].any())
    for number, rows in enumerate(wanted, 1):
        yield f"normal_scores_{number}", normal_score_figure(rows)


def _write_genes(folder: Path, run: Run, result: Result, about: list[str]) -> dict[str, Any]:
    """Write the workbook, and return what the page needs for its own gene table."""
    top = top_rows(result.genes, MOST_ROWS)
    called = int((best_fdr(result.genes) <= FDR_LEVELS[-1]).sum())
    workbook = folder / WORKBOOK
    write_spreadsheet(workbook, top, called, result.summary, about, run.simulated)
    data = gene_data(result.genes, top, run.dataset.expression) | sample_data(run)
    data["fileName"] = f"{run.name}_genes.csv"
    data["constants"] = {"proportions": result.genes["proportions"].iloc[0]}
    if run.simulated:
        data["constants"]["data"] = SIMULATED
    return {"data": data, "workbook": data_address(workbook.read_bytes(), EXCEL)}
