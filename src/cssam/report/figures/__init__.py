"""Plots of a dataset and its results."""
