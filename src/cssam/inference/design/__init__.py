"""Decide which samples and features each contrast compares, and refuse what cannot be fitted."""
