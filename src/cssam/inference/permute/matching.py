"""Matched relabelling: how likely each sample is to be a case, given all but its expression."""

import numpy as np

from cssam.methods.comparison import Comparison

RIDGE_PENALTY = 1.0


def case_log_odds(comparison: Comparison) -> np.ndarray:
    """From a ridge logistic fit of the label on the standardised proportions and covariates."""
    predictors = np.hstack([comparison.proportions, comparison.covariates])
    blocks = np.unique(comparison.blocks, return_inverse=True)[1]
    membership = blocks[:, None] == np.arange(blocks.max() + 1)
    sizes = membership.sum(axis=0)
    case_shares = (comparison.is_case @ membership.astype(float) / sizes)[blocks]
    moves = (case_shares > 0) & (case_shares < 1)
    # Labels move within blocks, so only differences within a block bear on them.
    within = (predictors - (membership.T @ predictors / sizes[:, None])[blocks])[moves]
    log_odds = np.zeros(len(blocks))
    if not moves.any():
        return log_odds
    spreads = within.std(axis=0)
    varies = spreads > 1e-9 * np.abs(predictors).max(axis=0)
    within = within[:, varies] / spreads[varies]
    is_case, shares, own_sizes = comparison.is_case[moves], case_shares[moves], sizes[blocks][moves]
    log_odds[moves] = within @ _ridge_logistic(within, is_case, np.log(shares / (1 - shares)))
    if len(sizes) > 1:
        # A fit within blocks of m overstates the odds by about m / (m - 1): twofold for pairs.
        deflation = 1 - 1 / own_sizes
        variances = shares * (1 - shares) / deflation
        log_odds[moves] *= deflation * _imbalance_beyond_chance(within, is_case, variances)
    return log_odds


def _imbalance_beyond_chance(
    within: np.ndarray, is_case: np.ndarray, variances: np.ndarray
) -> float:
    """How much of the fitted odds to keep, for relabellings as imbalanced as the observed one.

    Each draw adds its own chance imbalance to the fitted one. Blocks leave so few degrees of
    freedom that this excess would narrow the null.
    """
    spreads = np.sqrt(variances)
    weighted = within * spreads[:, None]
    slopes, _, rank, _ = np.linalg.lstsq(weighted, is_case / spreads, rcond=1e-9)
    chi_square = float(((weighted @ slopes) ** 2).sum())
    return float(np.sqrt(1 - rank / chi_square)) if chi_square > rank else 0.0


def _ridge_logistic(predictors: np.ndarray, outcome: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The slopes, by Newton's method. The intercept is not penalised."""
    design = np.column_stack([np.ones(len(outcome)), predictors])
    penalty = np.diag([0.0] + [RIDGE_PENALTY] * predictors.shape[1])
    coefficients = np.zeros(design.shape[1])
    for _ in range(100):
        chance = (1 + np.tanh((design @ coefficients + offsets) / 2)) / 2
        gradient = design.T @ (outcome - chance) - penalty @ coefficients
        step = np.linalg.solve((design.T * (chance * (1 - chance))) @ design + penalty, gradient)
        # Full steps can overshoot when the predictors nearly separate the groups.
        coefficients += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    return coefficients[1:]
