"""The files of `results/<dataset>/`, which docs/outputs.md describes."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from cssam.core.dataset import Dataset, Proportions
from cssam.core.notes import Note
from cssam.core.result import Result
from cssam.io.atomic import atomic_path
from cssam.io.results.tsv import read_tsv, write_tsv

_TEXT_COLUMNS = [
    "contrast",
    "test",
    "cell_type",
    "direction",
    "proportions",
    "sample",
    "group",
    "label",
]
_LARGE_TABLES = ("genes", "curves")
_SMALL_TABLES = ("summary", "composition", "precision", "groups")
RESULT_FILES = [f"{n}.parquet" for n in _LARGE_TABLES] + [f"{n}.tsv" for n in _SMALL_TABLES]


def write_dataset(folder: Path, dataset: Dataset) -> None:
    _write_matrix(dataset.expression, folder / "expression.parquet")
    _write_matrix(dataset.symbols.to_frame("symbol"), folder / "features.parquet")
    if dataset.unlogged is not None:
        _write_matrix(dataset.unlogged, folder / "steps/unlogged.parquet")
    _write_by_sample(dataset.samples, folder / "samples.tsv")
    _write_step(folder, "normalize", notes=dataset.notes, unlogged=dataset.unlogged is not None)


def read_dataset(folder: Path) -> Dataset:
    step = _read_step(folder, "normalize")
    return Dataset(
        expression=_read_matrix(folder / "expression.parquet"),
        samples=_read_by_sample(folder / "samples.tsv"),
        symbols=_read_matrix(folder / "features.parquet")["symbol"],
        unlogged=_read_matrix(folder / "steps/unlogged.parquet") if step["unlogged"] else None,
        notes=step["notes"],
    )


def write_proportions(folder: Path, proportions: Proportions) -> None:
    _write_by_sample(proportions.fractions, folder / "proportions.tsv")
    _write_step(
        folder,
        "proportions",
        notes=proportions.notes,
        estimated=proportions.estimated,
        features_used=proportions.features_used,
    )


def read_proportions(folder: Path) -> Proportions:
    step = _read_step(folder, "proportions")
    fractions = _read_by_sample(folder / "proportions.tsv").astype(object).astype(float)
    return Proportions(fractions, step["estimated"], tuple(step["features_used"]), step["notes"])


def write_result(folder: Path, result: Result) -> None:
    for name in _LARGE_TABLES:
        _write_parquet(getattr(result, name), folder / f"{name}.parquet")
    for name in _SMALL_TABLES:
        write_tsv(getattr(result, name), folder / f"{name}.tsv")
    _write_step(folder, "analysis", notes=result.notes)


def read_result(folder: Path) -> Result:
    return Result(
        **{name: pd.read_parquet(folder / f"{name}.parquet") for name in _LARGE_TABLES},
        **{name: read_tsv(folder / f"{name}.tsv", _TEXT_COLUMNS) for name in _SMALL_TABLES},
        notes=_read_step(folder, "analysis")["notes"],
    )


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    # Measurements rarely repeat, so a dictionary of them only costs time.
    text = list(table.select_dtypes(exclude="number").columns)
    with atomic_path(path) as scratch:
        table.to_parquet(scratch, index=False, use_dictionary=text)


def _write_matrix(table: pd.DataFrame, path: Path) -> None:
    _write_parquet(table.rename_axis(index="feature", columns=None).reset_index(), path)


def _read_matrix(path: Path) -> pd.DataFrame:
    return pd.read_parquet(path).set_index("feature")


def _write_by_sample(table: pd.DataFrame, path: Path) -> None:
    write_tsv(table.rename_axis("sample").reset_index(allow_duplicates=True), path)


def _read_by_sample(path: Path) -> pd.DataFrame:
    table = read_tsv(path)
    return table.iloc[:, 1:].set_axis(pd.Index(table.iloc[:, 0]))


def _write_step(folder: Path, step: str, notes: tuple[Note, ...], **record: Any) -> None:
    record["notes"] = [note.record() if isinstance(note, Note) else note for note in notes]
    with atomic_path(folder / f"steps/{step}.json") as scratch:
        scratch.write_text(json.dumps(record, indent=1), encoding="utf-8")


def _read_step(folder: Path, step: str) -> dict[str, Any]:
    record = json.loads((folder / f"steps/{step}.json").read_bytes())
    # Format 1 stored a note as its sentence alone.
    notes = (Note(note) if isinstance(note, str) else Note(**note) for note in record["notes"])
    return record | {"notes": tuple(notes)}
