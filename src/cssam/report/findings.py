"""findings.txt. The terminal imports this after every run, so it needs no heavy library."""

from pathlib import Path

FINDINGS_FILE = "findings.txt"


def terminal_findings(folder: Path) -> list[str]:
    """The lines that a dataset's report left for the terminal; none if it has no report yet."""
    path = folder / FINDINGS_FILE
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []
