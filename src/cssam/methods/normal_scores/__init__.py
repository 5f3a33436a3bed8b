"""Normal scores for low-abundance transcripts (Lin, Nadler, Attie and Yandell)."""

from cssam.methods.normal_scores.procedure import NormalScores

__all__ = ["NormalScores"]
