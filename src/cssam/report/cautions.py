"""What a reader must know before believing a finding."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from cssam.core.errors import name_some
from cssam.report.run import Run
from cssam.report.terms import count_of, in_words

URGENT_NOTES = {"Confounded:": "The groups are confounded", "Few relabellings:": "Too few samples"}
"""How the analysis begins the notes that belong at the top, and the heading that each gets."""

FEWEST_PERMUTATIONS = 1_000


class Caution(NamedTuple):
    heading: str
    text: str


def find_cautions(run: Run) -> Iterator[Caution]:
    for prefix, heading in URGENT_NOTES.items():
        notes = run.result.notes if run.result else ()
        texts = [note.removeprefix(prefix).strip() for note in notes if note.startswith(prefix)]
        if texts:
            yield Caution(heading, " ".join(text[0].upper() + text[1:] for text in texts))
    if run.proportions and run.proportions.estimated:
        yield Caution(
            "The cell proportions are estimates",
            "They come from the expression data, not from cell counts. An error in them can place "
            "a change in the wrong cell type.",
        )
    # The pure samples of a validation are meant to be unlike the mixtures.
    if (outliers := run.quality.outliers) and not run.settings.get("validate"):
        yield Caution(
            f"{count_of(len(outliers), 'sample')} unlike the rest",
            f"{name_some(outliers)}. Outliers are flagged, never removed: see the quality checks.",
        )
    if run.result is None:
        if not run.settings.get("validate"):
            yield Caution(
                "No groups were compared",
                "These are the quality checks alone. To find genes, set `group` in the config.",
            )
        return
    if shifted := shifted_cell_types(run.result.composition):
        yield Caution(
            "The groups differ in cell composition",
            f"The proportions of {in_words(shifted)} differ between them. That alone makes genes "
            "differ in the whole tissue, with no change inside any cell.",
        )
    permutations = run.settings.get("permutations")
    sampled = run.result.summary["permutations"].any() and not run.enumerated
    if sampled and isinstance(permutations, int) and permutations < FEWEST_PERMUTATIONS:
        yield Caution(
            f"Only {permutations:,} permutations",
            "Gene counts will vary from seed to seed. Use 10,000 or more before you publish.",
        )


def shifted_cell_types(composition: pd.DataFrame) -> list[str]:
    """Those whose proportion differs in some contrast, by Bonferroni's bound on all the tests."""
    differs = composition["p"] * len(composition) <= 0.05
    return list(composition.loc[differs, "cell_type"].unique())
