"""How many changed genes each method captures, at each level of measurement error."""

import numpy as np
import pandas as pd

from cssam.studies.slides.methods import chen_scores, newton_log_odds, normal_scores_table
from cssam.studies.slides.simulation import ERROR_VARIANCES, simulate_changes

LONGEST_LIST = 500


def capture_table(rng: np.random.Generator, runs: int) -> pd.DataFrame:
    """The mean number of changed genes among each method's top genes, and its standard error."""
    lengths = np.arange(10, LONGEST_LIST + 1, 10)
    parts = []
    for variance in np.repeat(ERROR_VARIANCES, runs):
        arrays, changed = simulate_changes(rng, variance)
        rankings = {
            "Normal scores": normal_scores_table(arrays)["statistic"].abs().to_numpy(),
            "Chen et al.": chen_scores(arrays),
            "Newton et al.": newton_log_odds(arrays),
        }
        for method, scores in rankings.items():
            captured = np.cumsum(changed[np.argsort(-scores)])[lengths - 1]
            names = {"error_variance": variance, "method": method}
            parts.append(pd.DataFrame({**names, "genes": lengths, "captured": captured}))
    lists = pd.concat(parts).groupby(["error_variance", "method", "genes"], sort=False)
    return lists["captured"].agg(captured="mean", standard_error="sem").reset_index()
