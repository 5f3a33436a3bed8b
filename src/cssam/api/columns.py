"""Groups, covariates and the like that come as pandas objects, as columns of the sample table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from cssam.core.dataset import Dataset
from cssam.core.errors import InputError, name_some
from cssam.core.names import fold
from cssam.core.notes.arguments import ROWS_WITHOUT_EXPRESSION
from cssam.io.matching import match_samples
from cssam.io.tables.in_memory import as_sheet
from cssam.io.tables.table_cells import cell_text

PANDAS = pd.Series | pd.DataFrame


class Columns:
    """Takes each object, and gives the name by which the settings refer to it."""

    def __init__(self, samples: pd.DataFrame | None) -> None:
        self._given: dict[str, tuple[str, pd.Series]] = {}
        self.categories: dict[str, list[str]] = {}
        """The categorical columns, each with its levels in order. The first is the reference."""
        for name, column in samples.items() if isinstance(samples, pd.DataFrame) else ():
            self._note_categories(str(name), column)

    def one(self, given: Any, argument: str) -> Any:
        if given is None or isinstance(given, str):
            return given
        return self._add(_one_column(given, argument), argument)

    def several(self, given: Any, argument: str) -> Any:
        if not isinstance(given, PANDAS):
            return given
        return [self._add(column, argument) for _, column in pd.DataFrame(given).items()]

    def factors(self, given: Any) -> Any:
        if not isinstance(given, Mapping | pd.DataFrame):
            return given
        factors: dict[Any, Any] = {}
        for name, factor in given.items():
            if isinstance(factor, pd.DataFrame):
                factors[name] = {"probabilities": self.several(factor, str(name))}
            elif isinstance(factor, pd.Series):
                column = self._add(factor.rename(name), str(name))
                factors[column] = self._reference_of(column)
            else:
                factors[name] = levels(factor) or self._reference_of(name)
        return factors

    def describe_all(self, names: pd.Index) -> bool:
        """Whether these are all samples, even if one is called SD or Mean."""
        return any(names.isin(column.index).all() for _, column in self._given.values())

    def joined_to(self, dataset: Dataset) -> Dataset:
        """They take the place of the table's own columns of the same name."""
        taken = set(map(fold, self._given))
        samples = dataset.samples.loc[:, [fold(name) not in taken for name in dataset.samples]]
        notes = []
        for name, (argument, column) in self._given.items():
            samples[name], extra = _by_sample(column, argument, dataset.samples)
            notes += [ROWS_WITHOUT_EXPRESSION(rows=extra, argument=argument)] if extra else []
        for name in self.categories.keys() & set(samples):
            samples[name] = _in_order(samples[name], self.categories[name])
        return replace(dataset, samples=samples, notes=(*dataset.notes, *dict.fromkeys(notes)))

    def _add(self, column: pd.Series, argument: str) -> str:
        stem = name = cell_text(column.name) or argument
        while fold(name) in map(fold, self._given):
            name = f"{stem} ({len(self._given)})" if name == stem else f"{name}'"
        self._given[name] = argument, column
        self._note_categories(name, column)
        return name

    def _reference_of(self, name: str) -> dict[str, str | None]:
        return {"reference": next(iter(self.categories.get(name, [])), None)}

    def _note_categories(self, name: str, column: pd.Series) -> None:
        self.categories.pop(name, None)
        if isinstance(column.dtype, pd.CategoricalDtype):
            self.categories[name] = levels(column.cat.remove_unused_categories().cat.categories)


def _one_column(given: Any, argument: str) -> pd.Series:
    if not isinstance(given, PANDAS):
        raise InputError(f"`{argument}` should be a pandas object whose index names the samples.")
    if isinstance(given, pd.DataFrame) and given.shape[1] != 1:
        raise InputError(f"`{argument}` should be one column, but has {given.shape[1]}.")
    return given.iloc[:, 0] if isinstance(given, pd.DataFrame) else given


def _in_order(cells: pd.Series, order: list[str]) -> pd.Series:
    present = set(cells)
    stated = [level for level in dict.fromkeys(order) if level in present]
    return cells.astype(pd.CategoricalDtype([*stated, *sorted(present - set(stated))]))


def levels(given: Any) -> Any:
    """Levels, however nested, as the sample table spells them: 1.0 is "1"."""
    if isinstance(given, Mapping):
        return {key: levels(inner) for key, inner in given.items()}
    if pd.api.types.is_list_like(given):
        return [levels(inner) for inner in given]
    return None if given is None else cell_text(_spelt(given))


def _spelt(level: Any) -> Any:
    return str(level) if pd.api.types.is_bool(level) else level


def _by_sample(column: pd.Series, argument: str, samples: pd.DataFrame) -> tuple[Any, list[str]]:
    """The column as text in the samples' order, and its rows that are no sample."""
    if (names := column.index.astype("str")).has_duplicates:
        repeated = name_some(names[names.duplicated()].unique())
        raise InputError(f"`{argument}` has several rows for {repeated}. Keep one for each sample.")
    cells = as_sheet(column.astype(object).map(_spelt).to_frame()).iloc[:, 0]
    meant, _ = match_samples(list(cells.index), samples)
    extra = [name for name in cells.index if name not in meant]
    if len(absent := samples.index.difference(list(meant.values()), sort=False)):
        instead = f" It has {name_some(extra)} instead." if extra else ""
        raise InputError(
            f"`{argument}` has no row for the samples {name_some(absent)}.{instead} "
            "Its index should name the columns of `expression`."
        )
    return cells.drop(extra).rename(meant).loc[samples.index], extra
