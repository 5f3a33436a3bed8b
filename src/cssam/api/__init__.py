"""The front door: `analyze`, and the same steps one by one for the workflow."""
