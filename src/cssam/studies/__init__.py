"""Particular studies: the paper, the demo, the slides and the check against pure samples."""
