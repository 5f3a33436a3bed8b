"""`factors` as a model: every main effect and every interaction."""

from collections.abc import Mapping
from itertools import combinations
from math import prod

import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name, fold
from cssam.core.settings import Factor
from cssam.inference.design.model import MOST_CONTRASTS, Model, Term
from cssam.inference.design.variables import Columns, Variable, categories, genotypes, indicators
from cssam.io.tables.samples import as_numbers


def factorial_model(factors: Mapping[str, Factor], columns: Columns) -> Model:
    variables = [_factor(name, stated, columns) for name, stated in factors.items()]
    terms: list[Term] = [(variable,) for variable in variables]
    # Interactions of ever more factors are added for as long as the limit allows.
    for order in range(2, len(variables) + 1):
        larger = [*terms, *combinations(variables, order)]
        if sum(prod(len(each.effects) for each in term) for term in larger) > MOST_CONTRASTS:
            break
        terms = larger
    return Model(terms, terms, names="both")


def _factor(name: str, stated: Factor, columns: Columns) -> Variable:
    if stated.probabilities:
        cells = [as_numbers(columns.levels(each)) for each in stated.probabilities]
        return genotypes(name, pd.concat(cells, axis=1))
    levels = columns.levels(name)
    present, what = sorted(set(levels) - {""}, key=fold), f"levels of '{name}'"
    if stated.genotypes:
        order = [find_name(each, present, what) for each in stated.genotypes]
        if sorted(order) != sorted(present):
            raise InputError(
                f"The genotypes of '{name}' must list each of its levels once: "
                f"{name_some(present)}. Leave other samples out with `select`."
            )
        return genotypes(name, pd.DataFrame(indicators(levels, order), levels.index, order))
    first = stated.reference and find_name(stated.reference, present, what)
    return categories(name, levels, sorted(present, key=lambda level: level != first))
