"""The paper's report: its claims beside what was measured, and its figures."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import PackageLoader

from cssam.io.results.tsv import read_tsv
from cssam.report.page import embed_picture, render, write_text
from cssam.studies.paper.captions import CAPTIONS
from cssam.studies.paper.rules import BOUND, EQUAL


def write_paper_report(folder: Path, simulated: bool, datasets: Sequence[str] = ()) -> None:
    """Write `folder`/report.html. It links to the reports of `datasets`, in folders beside it."""
    page = render(
        "paper.html",
        PackageLoader("cssam.studies.paper"),
        title="Reproducing the csSAM paper",
        simulated=simulated,
        cautions=[],
        datasets=datasets,
        plain_rules=(EQUAL, BOUND),
        claims=read_tsv(folder / "claims.tsv").to_dict("records"),
        figures=[(embed_picture(folder / stem), *words) for stem, words in CAPTIONS.items()],
    )
    write_text(folder / "report.html", page)
