"""The gene tests. They take and return arrays, and never touch a file or a plot."""
