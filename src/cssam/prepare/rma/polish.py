"""Tukey's median polish, for many probe sets at once."""

import numpy as np

# R affy's stopping rule.
MAX_SWEEPS = 10
TOLERANCE = 0.01


def median_polish(values: np.ndarray) -> np.ndarray:
    """From probe sets x probes x arrays to probe sets x arrays: overall plus array effects."""
    sets, probes, arrays = values.shape
    summary = np.empty((sets, arrays))
    residuals = np.array(values, dtype=float, order="C")
    unsettled = np.arange(sets)
    probe_effects, array_effects = np.zeros((sets, probes)), np.zeros((sets, arrays))
    previous = np.zeros(sets)
    for sweep in range(1, MAX_SWEEPS + 1):
        medians = _median(residuals)
        residuals -= medians[:, :, None]
        probe_effects += medians
        medians = _median(residuals.transpose(0, 2, 1))
        residuals -= medians[:, None, :]
        array_effects += medians

        total = np.abs(residuals).sum(axis=(1, 2))
        done = (total == 0) | (np.abs(total - previous) < TOLERANCE * total)
        done |= sweep == MAX_SWEEPS
        if done.any():
            summary[unsettled[done]] = array_effects[done] + _median(probe_effects[done])[:, None]
            if done.all():
                break
            unsettled, residuals, total = unsettled[~done], residuals[~done], total[~done]
            probe_effects, array_effects = probe_effects[~done], array_effects[~done]
        previous = total
    return summary


def _median(values: np.ndarray) -> np.ndarray:
    """Along the last axis. On short rows NumPy sorts several times faster than it selects."""
    ordered = values.copy(order="C")
    ordered.sort()
    size = ordered.shape[-1]
    return (ordered[..., (size - 1) // 2] + ordered[..., size // 2]) / 2
