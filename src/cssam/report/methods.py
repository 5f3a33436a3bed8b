"""A methods paragraph to paste into a paper, and the record of inputs, settings and versions.

Reports get passed on, so nothing here tells where files are on the user's machine.
"""

import platform
import re
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import yaml

from cssam.report.cautions import URGENT_NOTES
from cssam.report.run import Run
from cssam.report.terms import count_of, in_words, terms_of

PACKAGES = ("cssam", "snakemake", "numpy", "scipy", "pandas", "numba", "matplotlib")
_CLERICAL_NOTE = re.compile(
    r"(Read|Matched|Set aside|Skipped|Ignored|Of|They summed|No gene|Ran all) "
)
_BARE_VERB = re.compile(r"([A-Z][a-z-]+ed|Did|Found|Kept|Left|Ran|Took) ")


class InputFile(NamedTuple):
    role: str
    origin: str
    sha256: str


def input_files(run: Run) -> list[InputFile]:
    """A download goes by its address, and any other file by its name."""
    return [
        InputFile(
            file.role,
            file.origin if file.origin.startswith(("http://", "https://")) else file.path.name,
            file.sha256,
        )
        for file in run.sources.files
    ]


def notes_by_stage(run: Run) -> dict[str, list[str]]:
    stages = {"Expression": run.dataset, "Proportions": run.proportions, "Analysis": run.result}
    return {
        stage: _said_once([_without_folders(note, run) for note in outcome.notes], run.contrasts)
        for stage, outcome in stages.items()
        if outcome and outcome.notes
    }


def settings_text(settings: Mapping[str, Any]) -> str:
    def shareable(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: shareable(inner) for key, inner in value.items()}
        is_path = isinstance(value, str | Path) and Path(value).is_absolute()
        return Path(value).name if is_path else value

    return yaml.safe_dump(
        shareable(settings.model_dump(by_alias=True, exclude_unset=True)),
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
    )


def versions() -> dict[str, str]:
    return {name: version(name) for name in PACKAGES} | {"Python": platform.python_version()}


def methods_paragraph(run: Run) -> str:
    notes = {stage: list(_as_prose(lines, run)) for stage, lines in notes_by_stage(run).items()}
    features, samples = run.dataset.expression.shape
    sentences = [
        f"{_origin(run)} ({count_of(samples, 'sample')}, {count_of(features, 'feature')}).",
        *notes.get("Expression", []),
    ]
    if run.proportions:
        how = "estimated" if run.proportions.estimated else "known"
        cell_types = in_words(run.proportions.fractions)
        sentences.append(
            f"Samples were modelled as mixtures of {cell_types}, in {how} proportions."
        )
        sentences += notes.get("Proportions", [])
    if run.result:
        summary = run.result.summary
        sentences += _test_sentences(run, summary, notes.get("Analysis", []))
        sentences += _significance_sentences(run, summary)
    if run.settings.get("validate"):
        sentences.append(
            "Each cell type's profile was deconvolved from the mixed samples by least squares, and "
            "compared with its pure samples."
        )
    used = versions()
    sentences.append(f"The analysis used cssam {used['cssam']} under Python {used['Python']}.")
    return " ".join(sentences)


def _origin(run: Run) -> str:
    settings = run.settings
    data = "SIMULATED expression data" if run.simulated else "Expression data"
    if own := settings.get("expression") or settings.get("cel"):
        return f"{data} were read from {Path(own).name}"
    raw = "the CEL files of " if settings.get("raw") else ""
    return f"{data} came from {raw}GEO series {settings['geo']}"


def _test_sentences(run: Run, summary: pd.DataFrame, notes: list[str]) -> Iterator[str]:
    def side(contrast: str, group: str) -> str:
        return f"{run.side_labels[contrast, group]} (n = {len(run.sides[contrast, group])})"

    compared = [f"{side(name, 'case')} with {side(name, 'reference')}" for name in run.contrasts]
    tests = [terms_of(test).method for test in summary["test"].unique()]
    yield f"We compared {in_words(compared)}."
    yield from notes
    yield f"Genes were tested by {in_words(tests)}."
    if run.result and len(run.result.composition):
        yield "Cell proportions were compared by Welch's t-test."


def _significance_sentences(run: Run, summary: pd.DataFrame) -> Iterator[str]:
    settings, relabelled = run.settings, summary[summary["permutations"] > 0]
    if len(relabelled) < len(summary):
        yield (
            "Where the groups were not relabelled, false discovery rates are Benjamini and "
            "Hochberg's, from the normal scores' p-values."
        )
    if relabelled.empty:
        return
    most = relabelled["permutations"].max()
    draws = (
        "every relabelling of the groups"
        if run.enumerated
        else f"{most:,} relabellings of the groups (seed {settings.get('seed', 1)})"
    )
    conditions = [key for key in ("proportions", "covariates") if settings.get(key)]
    if settings.get("relabel") != "free" and conditions:
        draws += f", matched on {in_words(conditions)} as in a conditional permutation test"
    yield f"False discovery rates were estimated from {draws}."
    for test, counts in relabelled.groupby("test", sort=False)["permutations"]:
        if counts.max() < most:
            yield f"The {test} test used {counts.max():,} of them."
    contrasts = relabelled["contrast"].nunique()
    across = ", and over the contrasts by Bonferroni's" if contrasts > 1 else ""
    yield (
        "Each gene list's p-value is the share of relabellings with as high a sum of squared "
        f"statistics. It was adjusted over the {count_of(len(relabelled), 'list')} by Westfall and "
        f"Young's method{across}."
    )


def _said_once(notes: list[str], contrasts: list[str]) -> list[str]:
    """A note that every contrast makes loses the contrast's name, and its repeats."""

    def plain(note: str) -> str:
        named = (name for name in contrasts if note.startswith(f"{name}: "))
        text = note.removeprefix(f"{max(named, key=len, default='')}: ")
        shared = all(f"{name}: {text}" in notes for name in contrasts)
        return text[0].upper() + text[1:] if shared else note

    return list(dict.fromkeys(map(plain, notes)))


def _as_prose(notes: list[str], run: Run) -> Iterator[str]:
    """The notes that a paper's reader needs, as sentences: "Dropped 3" as "We dropped 3"."""
    named = tuple(f"{name}: " for name in [*run.contrasts, "Sorted cells"])
    for note in notes:
        if note.startswith(named):
            yield note
        elif not _CLERICAL_NOTE.match(note) and not note.startswith(tuple(URGENT_NOTES)):
            text = note.replace(", as the config says", "")
            yield f"We {text[0].lower()}{text[1:]}" if _BARE_VERB.match(text) else text


def _without_folders(note: str, run: Run) -> str:
    for file in run.sources.files:
        note = note.replace(str(file.path), file.path.name)
    return note
