"""Write and read what a run leaves in its results folder."""
