"""Simulated studies on the designs of the paper, with known truth."""
