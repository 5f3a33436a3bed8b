"""Relabel the groups, and tally the statistics that chance gives."""
