"""Everything that a dataset's run has left in its results folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from cssam.core.config.consistency import is_compared
from cssam.core.dataset import Dataset, Proportions
from cssam.core.result import Result
from cssam.inference.fdr.cautions import ENUMERATED
from cssam.io.results.folder import read_dataset, read_proportions, read_result
from cssam.io.sources import Sources, read_sources
from cssam.report.sample_quality import Quality, assess_quality


@dataclass(frozen=True)
class Run:
    name: str
    settings: Mapping[str, Any]
    sources: Sources
    dataset: Dataset
    proportions: Proportions | None
    result: Result | None

    @property
    def simulated(self) -> bool:
        return bool(self.settings.get("simulated"))

    @cached_property
    def quality(self) -> Quality:
        return assess_quality(self.dataset.expression)

    @cached_property
    def sample_groups(self) -> pd.Series:
        """Each sample's group, in the order to draw them: the first reference comes first."""
        samples = self.dataset.expression.columns
        if self.result is None:
            return pd.Series("All samples", samples)
        groups = self.result.groups
        # Where one contrast pools what another tells apart, the smaller group says more.
        sizes = groups.groupby(["contrast", "label"])["sample"].transform("size")
        labels = groups.loc[sizes.groupby(groups["sample"]).idxmin()].set_index("sample")["label"]
        order = groups.sort_values("group", ascending=False, kind="stable")["label"].unique()
        places = {label: place for place, label in enumerate(order)}
        labels = labels.reindex(samples)
        ordered = labels.sort_values(key=lambda each: each.map(places), kind="stable")
        return ordered.fillna("Not compared")

    @cached_property
    def sides(self) -> dict[tuple[str, str], pd.DataFrame]:
        """The rows of the groups table for each (contrast, "case" or "reference")."""
        if self.result is None:
            return {}
        return dict(iter(self.result.groups.groupby(["contrast", "group"], sort=False)))  # type: ignore[arg-type]

    @property
    def contrasts(self) -> list[str]:
        return list(dict.fromkeys(contrast for contrast, _ in self.sides))

    @property
    def enumerated(self) -> bool:
        """Whether every contrast saw all its relabellings, so that no seed matters."""
        notes = self.result.notes if self.result else ()
        return sum(note.endswith(ENUMERATED) for note in notes) == len(self.contrasts)

    @cached_property
    def side_labels(self) -> dict[tuple[str, str], str]:
        return {key: _pooled(list(rows["label"].unique())) for key, rows in self.sides.items()}


def _pooled(labels: list[str]) -> str:
    """A factorial side, "obese, AA" with "obese, AB", goes by the levels that they share."""
    first, *others = (label.split(", ") for label in labels)
    shared = [level for level in first if all(level in other for other in others)]
    return ", ".join(shared) or " + ".join(labels)


def read_run(folder: Path, name: str, settings: Mapping[str, Any]) -> Run:
    """The settings say which files count, since an earlier config may have left others."""
    return Run(
        name=name,
        settings=settings,
        sources=read_sources(folder / "steps/sources.json"),
        dataset=read_dataset(folder),
        proportions=read_proportions(folder) if settings.get("proportions") else None,
        result=read_result(folder) if is_compared(settings) else None,
    )
