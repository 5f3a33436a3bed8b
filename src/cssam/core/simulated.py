"""The mark that outputs of simulated data carry."""

SIMULATED = "SIMULATED DATA"
