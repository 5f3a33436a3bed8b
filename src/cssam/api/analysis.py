"""The whole analysis in one call, from Python."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from cssam.core.dataset import Proportions
from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name
from cssam.core.result import Result
from cssam.inference.design.build import build_design
from cssam.inference.design.features import FEWEST_FEATURES
from cssam.inference.design.study import Study
from cssam.inference.fdr.cautions import CONFOUNDED
from cssam.inference.fdr.tables import build_result
from cssam.inference.permute.experiment import Experiment
from cssam.io.geo.series import Technology
from cssam.prepare.expression.missing import tidy_missing
from cssam.prepare.expression.scale import Kind, judge_kind
from cssam.prepare.expression.values import normalize_values
from cssam.prepare.proportions.shares import as_fractions

_Table = TypeVar("_Table", pd.Series, pd.DataFrame)
# No log2 expression value comes near this.
_LARGEST_LOG = 100


def analyze(
    expression: pd.DataFrame,
    proportions: pd.DataFrame | Proportions | None,
    groups: pd.Series | None,
    reference: object = None,
    *,
    contrasts: Mapping[str, Mapping[str, Any]] | None = None,
    covariates: pd.DataFrame | None = None,
    block: pd.Series | None = None,
    factors: Mapping[str, pd.Series | pd.DataFrame] | pd.DataFrame | None = None,
    tests: Sequence[str] | None = None,
    top_variable: int | None = None,
    scale: str = "log2",
    permutations: int | str = 10_000,
    relabel: str = "matched",
    seed: int = 1,
    threads: int | None = None,
    symbols: pd.Series | Mapping[Any, str] | None = None,
    options: Mapping[str, Mapping[str, Any]] | None = None,
) -> Result:
    """Find the genes that differ between groups, in the whole sample and in each cell type.

    `expression` is features x samples, normalised and log2, or raw counts. `proportions` is
    samples x cell types, as fractions or percentages. These, `groups`, `covariates` and `block`
    are matched by sample name, and `symbols` by feature. `options` holds a test's own settings
    under its name. The rest mean what the config keys of the same name do, and `threads` defaults
    to every core.

    Raises `InputError`, before any permutation, for input that cannot be analysed.
    """
    _require_whole("seed", seed, 0)
    for name, value, least in (
        ("permutations", None if permutations == "all" else permutations, 1),
        ("top_variable", top_variable, FEWEST_FEATURES),
        ("threads", threads, 1),
    ):
        if value is not None:
            _require_whole(name, value, least)
    relabel = find_name(relabel, ["matched", "free"], "ways to relabel")
    notes: list[str] = []
    expression = _checked(expression, notes)
    logged = not np.fmax.reduce(expression.to_numpy(), axis=None) > _LARGEST_LOG
    unlogged = None
    if not logged and judge_kind(expression, Technology.UNKNOWN, "auto") is Kind.COUNTS:
        counts = normalize_values(expression)
        expression, unlogged, logged = counts.expression, counts.unlogged, True
        notes += counts.notes
    elif not logged:
        notes.append("Took the values as linear, since they are too large to be log2.")

    def matched(table: _Table, what: str) -> _Table:
        return _match_samples(table, what, expression.columns, notes)

    def column(table: pd.Series | None, what: str) -> pd.Series | None:
        return None if table is None else _one_column(matched(table, what), what)

    if isinstance(proportions, pd.DataFrame):
        proportions = Proportions(proportions)
    if proportions is not None:
        if not isinstance(proportions, Proportions):
            raise InputError("`proportions` should be a DataFrame of samples x cell types.")
        fractions = as_fractions(matched(proportions.fractions, "proportions")).rename(columns=str)
        proportions = replace(proportions, fractions=fractions)
    study = Study(
        expression=expression,
        symbols=_by_feature(symbols),
        logged=logged,
        unlogged=unlogged,
        proportions=proportions,
        groups=column(groups, "groups"),
        reference=reference,
        contrasts=contrasts,
        factors=None if factors is None else {k: matched(v, str(k)) for k, v in factors.items()},
        covariates=None if covariates is None else pd.DataFrame(matched(covariates, "covariates")),
        block=column(block, "block"),
        tests=[tests] if isinstance(tests, str) else tests,
        top_variable=top_variable,
        scale=find_name(scale, ["log2", "linear"], "scales"),
        options=options or {},
    )
    design = build_design(study)
    experiments = [Experiment(each, relabel, permutations, seed) for each in design.comparisons]
    tallies = [each.tally(0, each.size, threads or os.cpu_count() or 1) for each in experiments]
    result = build_result(design, experiments, tallies)
    for note in result.notes:
        if note.startswith(CONFOUNDED):
            warnings.warn(note, stacklevel=2)
    return replace(result, notes=(*notes, *result.notes))


def _require_whole(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"`{name}` should be a whole number of at least {least}, not {value!r}.")


def _one_column(table: pd.Series | pd.DataFrame, what: str) -> pd.Series:
    if isinstance(table, pd.DataFrame) and table.shape[1] != 1:
        raise InputError(f"`{what}` should be one column, but has {table.shape[1]}.")
    return table.iloc[:, 0] if isinstance(table, pd.DataFrame) else table


def _by_feature(symbols: pd.Series | Mapping[Any, str] | None) -> pd.Series:
    """Annotations often list a feature twice. Its first symbol counts."""
    given = symbols if isinstance(symbols, pd.DataFrame) else pd.Series(symbols)
    named = _one_column(given, "symbols").dropna().rename(str).astype("str")
    return named[~named.index.duplicated()]


def _checked(expression: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if not isinstance(expression, pd.DataFrame) or expression.empty:
        raise InputError("`expression` should be a DataFrame of features x samples, with values.")
    expression = expression.set_axis(expression.index.astype("str")).rename(columns=str)
    if expression.index.hasnans:
        raise InputError(
            "Some features of `expression` have no name. pandas reads a gene called NA as missing "
            "unless it is given keep_default_na=False."
        )
    for names, what in ((expression.index, "features"), (expression.columns, "samples")):
        if names.has_duplicates:
            repeated = name_some(names[names.duplicated()].unique())
            raise InputError(f"`expression` has repeated {what}: {repeated}. Name each once.")
    if len(text := expression.select_dtypes(exclude="number").columns):
        raise InputError(
            f"`expression` has columns that are not numbers: {name_some(text)}. "
            "Put the feature names in its index, and keep only the samples as columns."
        )
    expression = expression.astype(float)
    if (infinite := np.isinf(expression).any()).any():
        raise InputError(
            f"`expression` has infinite values in {name_some(expression.columns[infinite])}. "
            "If they are logs of 0, add 1 before the log."
        )
    expression, gaps = tidy_missing(expression)
    notes += gaps
    return expression


def _match_samples(table: _Table, what: str, samples: pd.Index, notes: list[str]) -> _Table:
    if not isinstance(table, pd.Series | pd.DataFrame):
        raise InputError(f"`{what}` should be a pandas object whose index names the samples.")
    table = table.rename(index=str)
    if table.index.has_duplicates:
        repeated = name_some(table.index[table.index.duplicated()].unique())
        raise InputError(f"`{what}` has several rows for {repeated}. Keep one for each sample.")
    extra = table.index.difference(samples, sort=False)
    if len(absent := samples.difference(table.index, sort=False)):
        instead = f" It has {name_some(extra)} instead." if len(extra) else ""
        raise InputError(
            f"`{what}` has no row for the samples {name_some(absent)}.{instead} "
            "Its index should name the columns of `expression`."
        )
    if len(extra):
        notes.append(
            f"Left out {len(extra):,} row(s) of {what} with no expression: {name_some(extra)}."
        )
    return table.loc[samples]
