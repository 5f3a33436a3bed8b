"""Turn tallies into false discovery rates, p-values and the result tables."""
