"""From a test's name in `core/catalogue.py` to its class: `cell_type` is `cell_type.CellType`."""

from importlib import import_module

from cssam.methods.gene_test import GeneTest


def load_test(name: str) -> type[GeneTest]:
    return getattr(import_module(f"cssam.methods.{name}"), name.title().replace("_", ""))
