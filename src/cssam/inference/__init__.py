"""Designs, relabelling, tallies, shards and false discovery rates."""
