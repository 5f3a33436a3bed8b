"""From raw Affymetrix CEL files to a matrix of probe sets, by RMA."""
