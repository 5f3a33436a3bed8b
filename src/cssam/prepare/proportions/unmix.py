"""Fit each sample as a mixture of known profiles."""

import numpy as np

ROUNDS = 30
SETTLED = 1e-4
HUBER = 1.345
LEAST_NOISE = 0.05


def unmix(profiles: np.ndarray, mixtures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The amounts (samples x types) of linear `profiles` (genes x types) in log2 `mixtures`.

    The errors are taken on the log scale, where a probe's efficiency or a gene's length only
    adds a constant, and Huber's loss limits the pull of genes that disease has changed. A flat
    background is fitted beside the cell types. Also returns each fit's correlation.
    """
    from scipy.optimize import nnls  # slow to import, and markers do without it

    design = np.column_stack([profiles / profiles.mean(), np.ones(len(profiles))])
    amounts = np.empty((mixtures.shape[1], profiles.shape[1]))
    correlations = np.empty(mixtures.shape[1])
    for sample, column in enumerate(mixtures.T):
        present = ~np.isnan(column)
        logs, basis = column[present] * np.log(2), design[present]
        logs -= logs.mean()
        fit = np.full(basis.shape[1], 1 / np.exp(np.log(basis.sum(axis=1)).mean()))
        for _ in range(ROUNDS):
            expected = basis @ fit
            errors = logs - np.log(expected)
            bend = HUBER * max(1.4826 * np.median(np.abs(errors)), LEAST_NOISE)
            weights = np.sqrt(bend / np.maximum(np.abs(errors), bend))
            # Gauss-Newton: near the fit, log(basis @ x) is linear in x.
            target = nnls(basis * (weights / expected)[:, None], weights * (1 + errors))[0]
            step = _shortened(basis, logs, weights, fit, target - fit)
            fit += step
            if np.abs(step).sum() < SETTLED * fit.sum():
                break
        amounts[sample] = fit[:-1]
        fitted = np.log(basis @ fit)
        varies = fitted.std() > 1e-9 and logs.std() > 0
        correlations[sample] = np.corrcoef(logs, fitted)[0, 1] if varies else 0
    return amounts, correlations


def _shortened(
    basis: np.ndarray, logs: np.ndarray, weights: np.ndarray, fit: np.ndarray, step: np.ndarray
) -> np.ndarray:
    """The step, halved until it lowers the weighted error."""

    def error(amounts: np.ndarray) -> float:
        expected = np.maximum(basis @ amounts, 1e-300)
        return float(np.sum((weights * (logs - np.log(expected))) ** 2))

    before = error(fit)
    for _ in range(20):
        if error(fit + step) <= before:
            return step
        step = step / 2
    return np.zeros_like(step)
