"""The paper's report: its claims beside what was measured, and its figures."""

from collections.abc import Sequence
from pathlib import Path

from cssam.io.results.tsv import read_tsv
from cssam.report.page import Pictures, write_page
from cssam.studies.paper.captions import CAPTIONS

MOST_PICTURE_BYTES = 9_000_000


def write_paper_report(folder: Path, simulated: bool, datasets: Sequence[str] = ()) -> None:
    """Write `folder`/report.html. It links to the reports of `datasets`, in folders beside it."""
    pictures = Pictures(folder, MOST_PICTURE_BYTES)
    write_page(
        folder / "report.html",
        "paper.html",
        title="Reproducing the csSAM paper",
        simulated=simulated,
        cautions=[],
        datasets=datasets,
        claims=read_tsv(folder / "claims.tsv").to_dict("records"),
        figures=[(stem, pictures.embed(f"{stem}.png"), *words) for stem, words in CAPTIONS.items()],
    )
