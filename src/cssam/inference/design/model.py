"""A linear model over sample columns, and the contrasts that it tests.

`group`, `factors` and `formula` each describe one, and all that follows is the same for the three.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from math import prod

import numpy as np

from cssam.core.errors import InputError, name_some
from cssam.core.notes import Note
from cssam.core.notes.design import AS_CATEGORIES, AS_NUMBER, INTERACTION_LEFT_OUT, UNASSIGNED
from cssam.inference.design.variables import Effect, Variable
from cssam.numerics.least_squares import novel_columns

MOST_CONTRASTS = 127

type Term = tuple[Variable, ...]
"""One variable, or several that interact."""


@dataclass(frozen=True)
class Model:
    terms: Sequence[Term]
    tested: Sequence[Term]
    names: str
    """How contrasts are named: by their `effect`, their `term` where that is enough, or `both`."""


@dataclass(frozen=True, eq=False)
class Contrast:
    """Arrays have a row for each sample that it uses."""

    name: str
    kind: str
    """groups, slope or interaction."""
    samples: tuple[str, ...]
    column: np.ndarray
    sides: np.ndarray
    labels: tuple[str, str]
    levels: np.ndarray
    others: np.ndarray
    """The columns of the model's other terms."""
    parts: np.ndarray
    """Those of the terms that an interaction is made of."""


def term_name(term: Term) -> str:
    return ":".join(variable.name for variable in term)


def find_contrasts(model: Model, notes: list[Note]) -> list[Contrast]:
    tested = dict.fromkeys(variable for term in model.tested for variable in term)
    for variable in tested:
        if not variable.effects or variable.levels[variable.levels != ""].nunique() < 2:
            raise InputError(f"'{variable.name}' needs two levels or more among the samples.")
        if len(unknown := variable.levels.index[variable.levels == ""]):
            notes.append(UNASSIGNED(samples=unknown, variable=variable.name))
    for variable in {each: None for term in model.terms for each in term if each not in tested}:
        kind = AS_NUMBER if variable.is_linear else AS_CATEGORIES
        notes.append(kind(variable=variable.name, count=variable.span.shape[1]))
    count = sum(prod(len(variable.effects) for variable in term) for term in model.tested)
    if count > MOST_CONTRASTS:
        raise InputError(
            f"The design has {count:,} contrasts, and the limit is {MOST_CONTRASTS}. Test fewer "
            "terms, and give a column that names subjects or batches as `block` or a covariate."
        )
    known = np.all([variable.levels != "" for variable in tested], axis=0)
    model = _without_empty_cells(model, known, notes)
    return [
        contrast
        for term in model.terms
        if term in model.tested
        for contrast in _contrasts(model, term, known)
    ]


def _without_empty_cells(model: Model, known: np.ndarray, notes: list[Note]) -> Model:
    """An interaction with an empty cell is not defined, and would blur its main effects too."""
    tested = {variable for term in model.tested for variable in term}
    kept: list[Term] = []
    for term in model.terms:
        if len(term) > 1 and tested & set(term):
            own = np.column_stack([_product(each).column for each in _combinations(term)])[known]
            parts = [_span(part, effects=True)[known] for part in kept if set(part) < set(term)]
            rows = ~np.isnan(own).any(axis=1)
            if novel_columns(np.hstack(parts)[rows], own[rows]).shape[1] < own.shape[1]:
                notes.append(INTERACTION_LEFT_OUT(term=term_name(term)))
                continue
        kept.append(term)
    return replace(model, terms=kept)


def _contrasts(model: Model, term: Term, known: np.ndarray) -> Iterator[Contrast]:
    effects = [_product(each) for each in _combinations(term)]
    for effect, made_of in zip(effects, _combinations(term), strict=True):
        rows = known & (effect.sides != 0) if effect.exclusive else known
        for variable in {variable for other in model.terms for variable in other}:
            _require_values(variable, rows)
        # Products with the term's own variables are centred, which makes its effect their average.
        spans = {
            other: _span(other, effects=len(other) > 1 and bool(set(other) & set(term)))[rows]
            for other in model.terms
            if other != term
        }
        siblings = [each.column[rows] for each in effects if each is not effect]
        none = np.empty((rows.sum(), 0))
        column, distinct = effect.column[rows], np.unique(effect.column[rows].round(9))
        two_groups = len(term) == 1 and len(distinct) == 2 and np.isclose(np.ptp(distinct), 1)
        levels = reduce(lambda a, b: a + "/" + b, (variable.levels for variable in term))[rows]
        yield Contrast(
            name=_name(model.names, term, made_of, alone=len(effects) == 1),
            kind="groups" if two_groups else "slope" if len(term) == 1 else "interaction",
            samples=tuple(levels.index),
            column=(effect.sides[rows] > 0).astype(float) if two_groups else column,
            sides=effect.sides[rows],
            labels=(effect.label(-1), effect.label(1)),
            levels=levels.to_numpy(object),
            others=np.column_stack(
                [none, *spans.values(), *([] if effect.exclusive else siblings)]
            ),
            parts=np.column_stack(
                [none, *(_span(part, True)[rows] for part in spans if set(part) < set(term))]
            ),
        )


def _require_values(variable: Variable, rows: np.ndarray) -> None:
    if (missing := rows & (variable.levels == "")).any():
        raise InputError(
            f"The covariate '{variable.name}' is missing for "
            f"{name_some(variable.levels.index[missing])}. Fill it in, or leave those samples out "
            "with `select`."
        )


def _combinations(term: Term) -> Iterator[tuple[Effect, ...]]:
    return product(*(variable.effects for variable in term))


def _product(effects: Sequence[Effect]) -> Effect:
    if len(effects) == 1:
        return effects[0]
    cells = product(*(effect.level_sides.items() for effect in effects))
    return Effect(
        "",
        np.prod([effect.column for effect in effects], axis=0),
        np.prod([effect.sides for effect in effects], axis=0),
        {"/".join(level for level, _ in cell): prod(side for _, side in cell) for cell in cells},
    )


def _span(term: Term, effects: bool) -> np.ndarray:
    """A term's columns: its effects', or else all that it takes to adjust for it."""
    each = [
        [effect.column for effect in variable.effects] if effects else list(variable.span.T)
        for variable in term
    ]
    columns = [np.prod(chosen, axis=0) for chosen in product(*each)]
    return np.column_stack([np.empty((len(term[0].levels), 0)), *columns])


def _name(style: str, term: Term, effects: Sequence[Effect], alone: bool) -> str:
    if style == "effect" and effects[0].name:
        return effects[0].name
    if style != "both" and alone:
        return term_name(term)
    names = [
        f"{variable.name}: {effect.name}" if effect.name else variable.name
        for variable, effect in zip(term, effects, strict=True)
    ]
    return names[0] if len(names) == 1 else " x ".join(f"({name})" for name in names)
