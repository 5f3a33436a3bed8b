"""Turn a factorial design into contrasts: one for each main effect and each interaction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name, fold
from cssam.inference.design.contrasts import as_levels
from cssam.io.tables.samples import as_numbers

Factors = Mapping[str, pd.Series | pd.DataFrame]
"""Each sample's level (a Categorical's first is the reference), or its genotype probabilities."""

MOST_TERMS = 127

# Weights over the genotypes in order of dose: the two ends, and the middle against their mean.
_GENETIC_EFFECTS = {
    2: {"additive": [-1.0, 1.0]},
    3: {"additive": [-1.0, 0.0, 1.0], "dominance": [-0.5, 1.0, -0.5]},
}


@dataclass(frozen=True, eq=False)
class Term:
    name: str
    samples: tuple[str, ...]
    is_case: np.ndarray
    blocks: np.ndarray
    """Samples that the term does not compare share a block, in which nothing can move."""
    labels: tuple[str, ...]
    nuisance: np.ndarray
    """The other terms' columns."""
    options: dict[str, Any]
    """For `normal_scores`."""


class _Effect(NamedTuple):
    name: str
    column: np.ndarray
    """In a linear model of all the effects, its coefficient is the contrast."""
    side: np.ndarray
    """1 for a case, -1 for a reference, and 0 for a sample that the contrast leaves out."""
    level_sides: dict[str, int]
    """The same for each level, or each combination of levels."""

    def label(self, side: int) -> str:
        return " + ".join(level for level, own in self.level_sides.items() if own == side)


class _Factor(NamedTuple):
    effects: list[_Effect]
    strata: np.ndarray
    """Samples of one stratum are alike in this factor. Uncertain genotypes make only one."""


def factors_from_settings(samples: pd.DataFrame, settings: Mapping[str, Any]) -> Factors:
    """The config's `factors`, read from the sample table."""

    def column(name: str) -> pd.Series:
        return samples[find_name(name, samples.columns, "sample columns")]

    factors: dict[str, pd.Series | pd.DataFrame] = {}
    for name, stated in settings.items():
        stated = stated or {}
        if "probabilities" in stated:
            cells = [as_numbers(column(each)) for each in stated["probabilities"]]
            factors[name] = pd.concat(cells, axis=1)
            continue
        levels = _as_categories(column(name), [])
        present, what = list(levels.cat.categories), f"levels of '{name}'"
        if "genotypes" in stated:
            order = [find_name(each, present, what) for each in stated["genotypes"]]
            if sorted(order) != sorted(present):
                raise InputError(
                    f"The genotypes of '{name}' must list each of its levels once: "
                    f"{name_some(present)}. Leave other samples out with `select`."
                )
            factors[name] = pd.get_dummies(levels, dtype=float)[order][levels.notna()]
        else:
            first = find_name(stated["reference"], present, what) if stated else None
            factors[name] = levels.cat.reorder_categories(sorted(present, key=lambda x: x != first))
    return factors


def factorial_terms(
    factors: Factors, samples: Sequence[str], blocks: np.ndarray | None = None
) -> tuple[list[Term], list[str]]:
    """The terms that those samples can tell apart, and notes on what was left out."""
    notes: list[str] = []
    aligned = {name: factor.reindex(samples) for name, factor in factors.items()}
    for name, factor in aligned.items():
        if isinstance(factor, pd.Series):
            aligned[name] = _as_categories(factor, notes)
    known = pd.concat(aligned.values(), axis=1).notna().all(axis=1).to_numpy()
    used = tuple(np.array(samples, dtype=object)[known])
    if not known.all():
        left_out = name_some(np.array(samples)[~known])
        notes.append(f"Left out {(~known).sum()} sample(s) that lack a factor's value: {left_out}.")
    coded = [_code(str(name), factor[known]) for name, factor in aligned.items()]
    given_blocks = np.zeros(len(used), int) if blocks is None else blocks[known]

    model: list[tuple[int, _Effect]] = []
    for order in range(1, len(coded) + 1):
        larger = _extended(model, coded, order)
        if larger is None and order == 1:
            raise InputError(
                f"The factors ({name_some(aligned)}) cannot be told apart in these samples, or "
                f"have more than {MOST_TERMS} effects. Remove one that follows from the others."
            )
        if larger is None:
            notes.append(
                f"Left out the interactions of {order} or more factors: some combinations of "
                f"levels have no sample, or there would be more than {MOST_TERMS} terms."
            )
            break
        model = larger

    columns = np.column_stack([effect.column for _, effect in model])
    terms = []
    for place, (moving, effect) in enumerate(model):
        # Labels move between the levels of the term's last factor, with all else held fixed.
        fixed = [factor.strata for other, factor in enumerate(coded) if other != moving]
        cells = np.where(effect.side != 0, [given_blocks, *fixed], -1)
        numbers = np.unique(cells, axis=1, return_inverse=True)[1]
        options = {"column": effect.column, "compared": effect.side != 0, "contrasts": len(model)}
        others = np.delete(columns, place, axis=1)
        labels = tuple(map(effect.label, effect.side))
        terms.append(Term(effect.name, used, effect.side > 0, numbers, labels, others, options))
    return terms, notes


def _as_categories(cells: pd.Series, notes: list[str]) -> pd.Series:
    """A Categorical of text: in the order that it has, or else in alphabetical order."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.cat.rename_categories(str)
    levels = as_levels(cells, notes)
    return levels.mask(levels == "").astype(
        pd.CategoricalDtype(sorted(set(levels) - {""}, key=fold))
    )


def _code(name: str, factor: pd.Series | pd.DataFrame) -> _Factor:
    if isinstance(factor, pd.DataFrame):
        levels, shares = list(map(str, factor.columns)), _probabilities(name, factor)
        contrasts = _GENETIC_EFFECTS[len(levels)]
    else:
        indicators = pd.get_dummies(factor.cat.remove_unused_categories(), dtype=float)
        levels, shares = list(indicators.columns), indicators.to_numpy()
        if len(levels) < 2:
            raise InputError(f"The factor '{name}' needs two levels or more among the samples.")
        each = np.eye(len(levels))
        contrasts = {
            f"{levels[k]} vs {levels[0]}": each[k] - each[0] for k in range(1, len(levels))
        }
    weights = np.array(list(contrasts.values()))
    columns, sides = (shares @ np.linalg.pinv(weights)).T, weights @ shares.T
    certain = np.isin(shares, (0, 1)).all()
    if not certain:
        sides = np.where(sides > sides.mean(axis=1, keepdims=True), 1, -1)
    effects = [
        _Effect(f"{name}: {contrast}", column, side, dict(zip(levels, signs, strict=True)))
        for contrast, column, side, signs in zip(
            contrasts, columns, np.sign(sides), np.sign(weights), strict=True
        )
    ]
    return _Factor(effects, shares.argmax(axis=1) * certain)


def _probabilities(name: str, table: pd.DataFrame) -> np.ndarray:
    if table.shape[1] not in _GENETIC_EFFECTS:
        raise InputError(f"The factor '{name}' needs two or three genotypes, in order of dose.")
    shares = table.to_numpy(dtype=float)
    totals = shares.sum(axis=1)
    whole = 100 if len(totals) and np.median(totals) > 50 else 1
    if (wrong := (shares < 0).any(axis=1) | (np.abs(totals / whole - 1) > 0.02)).any():
        raise InputError(
            f"The genotype probabilities of '{name}' must be 0 or more and sum to {whole}. "
            f"Mend those of {name_some(table.index[wrong])}."
        )
    return shares / totals[:, None]


def _extended(
    model: list[tuple[int, _Effect]], factors: list[_Factor], order: int
) -> list[tuple[int, _Effect]] | None:
    """The model with all terms of that many factors added, if the samples can bear them."""
    larger = list(model)
    for term in _products(factors, order):
        larger.append(term)
        if len(larger) > MOST_TERMS:
            return None
    columns = np.column_stack([effect.column for _, effect in larger])
    design = np.column_stack([np.ones(len(columns)), columns])
    return larger if np.linalg.matrix_rank(design) == design.shape[1] else None


def _products(factors: list[_Factor], order: int) -> Iterator[tuple[int, _Effect]]:
    """Each product of effects of that many factors, with the number of the last one."""
    for chosen in combinations(range(len(factors)), order):
        for effects in product(*(factors[number].effects for number in chosen)):
            yield chosen[-1], effects[0] if order == 1 else _interaction(effects)


def _interaction(effects: Sequence[_Effect]) -> _Effect:
    names, columns, sides, level_sides = zip(*effects, strict=True)
    cells = product(*(each.items() for each in level_sides))
    return _Effect(
        " x ".join(f"({name})" for name in names),
        np.prod(columns, axis=0),
        np.prod(sides, axis=0),
        {"/".join(level for level, _ in cell): prod(side for _, side in cell) for cell in cells},
    )
