"""Notes of the test `normal_scores`."""

from cssam.core.notes import Kind, Level

BEFORE_LOG = Kind(
    "scores_before_log",
    Level.STEP,
    "Took normal scores of the values as they were before any floor or log.",
    "Normal scores were taken of the values before any floor or logarithm.",
)
UNSCORED = Kind(
    "unscored",
    Level.NOTICE,
    "Gave no normal score to {count:#feature} with too many missing values.",
)
FROM_P_VALUES = Kind(
    "scores_from_p_values",
    Level.NOTICE,
    "Took the significance of normal scores from p-values, not relabelling, {why}.",
    "The significance of normal scores came from p-values with Sidak's correction.",
)
HEAVY_TAILS = Kind(
    "heavy_tails",
    Level.NOTICE,
    "The normal scores have heavy tails (t, {degrees:.2g} degrees of freedom), so p-values are "
    "cautious. Only replicates can tell uneven noise from many changed genes.",
)
