"""Matched relabelling: what proportions and covariates tell of each unit's label or value."""

import numpy as np

from cssam.inference.permute.exchange import Exchange

RIDGE_PENALTY = 1.0


def case_log_odds(is_case: np.ndarray, conditions: np.ndarray, exchange: Exchange) -> np.ndarray:
    """From a ridge logistic fit of the units' labels on their standardised conditions."""
    strata = exchange.strata
    sizes = np.bincount(strata)
    case_shares = (np.bincount(strata, is_case) / sizes)[strata]
    moves = (case_shares > 0) & (case_shares < 1)
    log_odds = np.zeros(len(strata))
    if not moves.any():
        return log_odds
    within = _standardised(conditions, exchange, moves)
    is_case, shares, own_sizes = is_case[moves], case_shares[moves], sizes[strata][moves]
    log_odds[moves] = within @ _ridge_logistic(within, is_case, np.log(shares / (1 - shares)))
    if len(sizes) > 1:
        # A fit within subjects of m samples overstates the odds by m / (m - 1): twofold for pairs.
        deflation = 1 - 1 / own_sizes
        variances = shares * (1 - shares) / deflation
        log_odds[moves] *= deflation * _imbalance_beyond_chance(within, is_case, variances)
    return log_odds


def explained_part(values: np.ndarray, conditions: np.ndarray, exchange: Exchange) -> np.ndarray:
    """From a ridge regression of the units' values on their standardised conditions."""
    within = _standardised(conditions, exchange, np.ones(len(values), dtype=bool))
    gram = within.T @ within + RIDGE_PENALTY * np.eye(within.shape[1])
    return within @ np.linalg.solve(gram, within.T @ values)


def _standardised(conditions: np.ndarray, exchange: Exchange, units: np.ndarray) -> np.ndarray:
    """Units move within strata, so only differences within a stratum bear on them."""
    within = exchange.within_strata(exchange.unit_means(conditions))[units]
    spreads = within.std(axis=0)
    varies = spreads > 1e-9 * np.abs(conditions).max(axis=0)
    return within[:, varies] / spreads[varies]


def _imbalance_beyond_chance(
    within: np.ndarray, is_case: np.ndarray, variances: np.ndarray
) -> float:
    """How much of the fitted odds to keep, for relabellings as imbalanced as the observed one.

    Each draw adds its own chance imbalance to the fitted one. Subjects leave so few degrees of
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
