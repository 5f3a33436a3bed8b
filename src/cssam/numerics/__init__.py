"""Building blocks of the compiled kernels."""
