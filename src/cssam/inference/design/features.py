"""Which features a contrast tests. No rule here looks at the labels."""

import numpy as np

from cssam.core.errors import InputError

MOST_MISSING = 0.2
FEWEST_FEATURES = 10


def choose_features(
    values: np.ndarray,
    estimated_from: np.ndarray,
    top_variable: int | None,
    fitted: bool,
    notes: list[str],
) -> tuple[np.ndarray, np.ndarray]:
    """The chosen columns of samples x features, and their values with any gaps filled.

    Ranks need no model, so features that are constant or sparse stay unless some test is `fitted`.
    """
    missing = np.isnan(values)
    missing_share = missing.mean(axis=0)
    reasons = {
        "that the proportions were estimated from": estimated_from,
        "with no values": missing_share == 1,
    }
    if fitted:
        reasons[f"missing in over {MOST_MISSING:.0%} of samples"] = missing_share > MOST_MISSING
        reasons["that are constant"] = np.fmax.reduce(values) == np.fmin.reduce(values)
    usable, left_out = np.ones(values.shape[1], dtype=bool), []
    for reason, applies in reasons.items():
        if count := np.count_nonzero(usable & applies):
            left_out.append(f"Did not test {count:,} feature(s) {reason}.")
        usable &= ~applies
    notes += left_out

    chosen = np.flatnonzero(usable)
    if len(chosen) < FEWEST_FEATURES:
        raise InputError(
            f"Only {len(chosen)} features can be tested, and the tests need {FEWEST_FEATURES}. "
            + " ".join([*left_out, "Give the whole expression table."])
        )
    if top_variable and top_variable < len(chosen):
        spreads = np.nanstd(values[:, chosen], axis=0)
        chosen = np.sort(chosen[np.argsort(-spreads, kind="stable")[:top_variable]])
        notes.append(f"Tested the {top_variable:,} features of highest standard deviation.")
    values, missing = values.take(chosen, axis=1), missing.take(chosen, axis=1)
    if missing.any():
        values = np.where(missing, np.nanmean(values, axis=0), values)
        if fitted:
            notes.append(
                f"Filled {missing.sum():,} missing value(s) in {missing.any(axis=0).sum():,} "
                "feature(s) with the feature's mean."
            )
    return chosen, values
