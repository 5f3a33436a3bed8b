"""Covariates and blocks: encode them, and remove their effects without using the labels."""

import re

import numpy as np
import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.inference.design.contrasts import as_levels
from cssam.io.tables.samples import as_numbers, holds_numbers

_NAMES_A_CATEGORY = re.compile(
    r"(?<![a-z])(batch|plate|chip|slide|lane|run|site|cent(er|re)|donor|subject|patient)"
    r"[ _.]?(id|no|number)?$",
    re.IGNORECASE,
)


def encode_covariates(covariates: pd.DataFrame, notes: list[str]) -> np.ndarray:
    """Centred columns: a number as it is, and an indicator for each level of a category."""
    columns = [np.empty((len(covariates), 0))]
    for name, cells in covariates.items():
        levels = _complete(cells, "covariate", notes)
        is_numeric = cells.dtype != "category" and holds_numbers(levels)
        values = as_numbers(levels) if is_numeric else levels
        if is_numeric and not _are_codes(values):
            columns.append(values.to_numpy()[:, None])
            notes.append(f"Adjusted for {name} as a number.")
        else:
            columns.append(_indicators(pd.factorize(values)[0]))
            notes.append(f"Adjusted for {name} as {values.nunique()} categories.")
    encoded = np.hstack(columns)
    return encoded - encoded.mean(axis=0)


def encode_blocks(block: pd.Series, notes: list[str]) -> np.ndarray:
    numbers, names = pd.factorize(_complete(block, "block", notes))
    notes.append(f"Compared samples within the {len(names):,} blocks of {block.name or 'samples'}.")
    return numbers


def nuisance_columns(
    proportions: np.ndarray, covariates: np.ndarray, blocks: np.ndarray
) -> np.ndarray:
    """The centred block and covariate columns that the proportions and each other do not span."""
    candidates = np.hstack([_indicators(blocks), covariates])
    candidates -= candidates.mean(axis=0)
    basis = np.linalg.qr(_with_intercept(proportions))[0]
    kept = []
    for number, column in enumerate(candidates.T):
        novel = column - basis @ (basis.T @ column)
        if np.linalg.norm(novel) > 1e-6 * np.linalg.norm(column):
            basis = np.column_stack([basis, novel / np.linalg.norm(novel)])
            kept.append(number)
    return candidates[:, kept]


def remove_nuisance(
    expression: np.ndarray, proportions: np.ndarray, nuisance: np.ndarray
) -> np.ndarray:
    if not nuisance.shape[1]:
        return expression
    scaled = nuisance / np.linalg.norm(nuisance, axis=0)
    solver = np.linalg.pinv(np.hstack([scaled, _with_intercept(proportions)]))
    return expression - scaled @ (solver[: nuisance.shape[1]] @ expression)


def _with_intercept(proportions: np.ndarray) -> np.ndarray:
    """Proportions sum to 1, so they hold an intercept already, if there are any."""
    return proportions if proportions.shape[1] else np.ones((len(proportions), 1))


def _indicators(codes: np.ndarray) -> np.ndarray:
    return (codes[:, None] == np.unique(codes)).astype(float)


def _are_codes(values: pd.Series) -> bool:
    """Batches 1, 2 and 3 lie on no line. Taking a quantity for categories only costs some power."""
    distinct = np.unique(values)
    if _NAMES_A_CATEGORY.search(str(values.name)):
        return True
    counts_up = distinct[0] in (0, 1) and np.array_equal(
        np.diff(distinct), [1] * (len(distinct) - 1)
    )
    return counts_up and len(values) >= 3 * len(distinct)


def _complete(cells: pd.Series, role: str, notes: list[str]) -> pd.Series:
    levels = as_levels(cells, notes)
    if (missing := levels == "").any():
        raise InputError(
            f"The {role} '{cells.name}' is missing for {name_some(levels.index[missing])}. "
            "Fill it in, or leave those samples out with `select`."
        )
    return levels
