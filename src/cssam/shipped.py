"""Where the files that ship with the library are."""

from pathlib import Path

LIBRARY = Path(__file__).resolve().parent

ROOT = LIBRARY / "bundled" if (LIBRARY / "bundled").is_dir() else LIBRARY.parents[1]
"""Holds workflow/, scripts/, config/ and resources/: a folder of the wheel, or the checkout."""
