"""Bring GEO's files to this machine, once."""
