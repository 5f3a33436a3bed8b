"""`snakemake --logger cssam`. Snakemake finds its plugins by their package's name."""

from cssam.cli.terminal import Terminal as LogHandler

__all__ = ["LogHandler"]
