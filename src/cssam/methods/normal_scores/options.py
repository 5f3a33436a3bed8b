"""The settings of the `normal_scores` test."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cssam.core.errors import InputError
from cssam.core.names import find_name


class Options(NamedTuple):
    """Users choose the first four (see docs/methods/normal-scores.md), and the design the rest."""

    decreasing: bool = False
    tails: str = "corrected"
    significance: str = "auto"
    level: float = 0.05
    contrasts: int = 1
    """How many contrasts the Sidak correction runs over."""
    linear: bool | None = None
    """Whether the ranked values are unlogged. By default they are on the expression's scale."""
    column: np.ndarray | None = None
    """A factorial term's column in the linear model."""
    compared: np.ndarray | None = None
    """The samples that a factorial term compares."""


def read_options(given: Mapping[str, Any]) -> Options:
    def known(key: str) -> str:
        chosen_by_users = Options._fields[:4]
        return (
            key
            if key in Options._fields
            else find_name(key, chosen_by_users, "settings of normal_scores")
        )

    options = Options(**{known(key): given[key] for key in given})
    if not 0 < options.level < 1:
        raise InputError(f"normal_scores: `level` must lie between 0 and 1, not {options.level}.")
    return options._replace(
        tails=find_name(options.tails, ["corrected", "normal"], "choices for `tails`"),
        significance=find_name(options.significance, ["auto", "sidak"], "kinds of `significance`"),
    )
