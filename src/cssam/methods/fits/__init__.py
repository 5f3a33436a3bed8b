"""Fit each cell type's effect under many labellings, fast, for the tests of the paper."""
