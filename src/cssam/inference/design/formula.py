"""`formula` and `terms` as a model. formulaic parses it and evaluates its functions."""

import ast
import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from formulaic import Formula, SimpleFormula, model_matrix
from formulaic.errors import FormulaicError
from formulaic.parser.types import Factor

from cssam.core.errors import InputError, name_some
from cssam.core.names import fold
from cssam.inference.design.model import Model, Term, term_name
from cssam.inference.design.variables import Columns, Variable, categories, level_text, number

# formulaic would run any Python in a formula, and a config is passed around as data.
FUNCTIONS = (
    "C",
    "I",
    "log",
    "log2",
    "log10",
    "exp",
    "center",
    "scale",
    "poly",
    "bs",
    "contr.treatment",
)
QUOTED = re.compile("`([^`]*)`")
_PLAIN_SYNTAX = (
    *(ast.Name, ast.Load, ast.Constant, ast.List, ast.keyword),
    *(ast.BinOp, ast.operator, ast.UnaryOp, ast.unaryop, ast.Compare, ast.cmpop),
)


def formula_model(formula: str, wanted: Sequence[str], columns: Columns) -> Model:
    """Without `wanted`, every term is tested."""
    variables: dict[str, Variable] = {}
    written: list[Term] = []
    for factors in _parse(formula):
        for factor in factors:
            if factor.expr not in variables:
                variables[factor.expr] = _variable(factor, columns)
        written.append(tuple(variables[factor.expr] for factor in factors))
    if not written:
        raise InputError(f"The formula '{formula}' has no terms. Name sample columns after the ~.")
    # An interaction means something only beside the terms that it is made of.
    by_members = {
        frozenset(part): part
        for term in written
        for size in range(1, len(term))
        for part in combinations(term, size)
    } | {frozenset(term): term for term in written}
    terms = sorted(by_members.values(), key=len)
    spellings = {fold(expr): variable for expr, variable in variables.items()}
    spellings |= {fold(variable.name): variable for variable in variables.values()}

    def find(name: str) -> Term:
        for parts in ([name], name.split(":")):
            members = frozenset(spellings.get(fold(part.replace("`", ""))) for part in parts)
            if members in by_members:
                return by_members[members]  # type: ignore[index]
        known = name_some(map(term_name, terms), 20)
        raise InputError(f"'{name}' is no term of the formula. Use any of: {known}.")

    tested = list(dict.fromkeys(map(find, wanted))) or written
    for variable in {variable for term in tested for variable in term}:
        if variable.is_linear and variable.span.shape[1] > 1:
            raise InputError(f"{variable.name} is a curve, not one slope. Leave it out of `terms`.")
    return Model(terms, tested, names="term")


def _parse(formula: str) -> list[list[Factor]]:
    if "|" in QUOTED.sub("", formula):
        raise InputError(f"The formula '{formula}' has a |. Name repeated subjects with `block`.")
    try:
        parsed = Formula(formula)
    except (FormulaicError, SyntaxError) as error:
        raise InputError(
            f"Cannot read the formula '{formula}': {str(error).splitlines()[0]} "
            "Put a column whose name has spaces or signs between backticks."
        ) from error
    if not isinstance(parsed, SimpleFormula):
        raise InputError(f"The formula '{formula}' should start with ~, as the genes are its left.")
    literal = Factor.EvalMethod.LITERAL
    terms = [[each for each in term.factors if each.eval_method is not literal] for term in parsed]
    return [factors for factors in terms if factors]


def _variable(factor: Factor, columns: Columns) -> Variable:
    if factor.eval_method is Factor.EvalMethod.LOOKUP:
        return columns.variable(factor.expr)
    expr = factor.expr
    tree = ast.parse(QUOTED.sub("_", expr), mode="eval").body
    if not _is_plain(tree):
        raise InputError(
            f"The formula cannot use {expr}. Its functions are {', '.join(FUNCTIONS)}."
        )
    bare = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    names = [*QUOTED.findall(expr), *sorted(bare - {"_", "contr", *FUNCTIONS})]
    table = pd.DataFrame({name: columns.values(name) for name in names})
    try:
        with np.errstate(all="ignore"):
            whole, reduced = (
                model_matrix(
                    f"{start} + {{{expr}}}", table.dropna(), context={}, na_action="ignore"
                )
                for start in "01"
            )
    except (FormulaicError, ValueError, TypeError) as error:
        raise InputError(f"Cannot work out {expr} in the formula: {error}") from error
    values = pd.DataFrame(whole, dtype=float).reindex(table.index)
    if order := whole.model_spec.encoder_state[expr][1].get("categories"):
        order = np.array(list(map(level_text, order)), object)
        levels = pd.Series(order[values.fillna(0).to_numpy().argmax(axis=1)], table.index)
        levels = levels.where(values.notna().all(axis=1), "")
        # The reference is the level that needs no column beside the intercept.
        reference = levels[reduced.index[reduced.sum(axis=1) == 1]].iloc[:1].tolist()
        present = dict.fromkeys([*reference, *(each for each in order if each in set(levels))])
        return categories(columns.find(names[0]) if len(names) == 1 else expr, levels, [*present])
    if (bad := table.notna().all(axis=1) & ~np.isfinite(values).all(axis=1)).any():
        raise InputError(f"{expr} has no value for {name_some(table.index[bad])}. Change the term.")
    first = number(expr, values.iloc[:, 0])
    if values.shape[1] == 1:
        return first
    return Variable(expr, first.levels, first.effects, values.to_numpy(), is_linear=True)


def _is_plain(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        inner: Sequence[ast.AST] = [*node.args, *node.keywords]
        return ast.unparse(node.func) in FUNCTIONS and all(map(_is_plain, inner))
    return isinstance(node, _PLAIN_SYNTAX) and all(map(_is_plain, ast.iter_child_nodes(node)))
