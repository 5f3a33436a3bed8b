"""Cell type-specific differential expression from bulk samples."""

from typing import TYPE_CHECKING, Any

from cssam.core.errors import InputError

if TYPE_CHECKING:
    from cssam.api.analysis import analyze

__all__ = ["InputError", "analyze"]


def __getattr__(name: str) -> Any:
    # The command and the Snakefile import this package, and should not wait for numba and pandas.
    if name == "analyze":
        from cssam.api.analysis import analyze

        return analyze
    raise AttributeError(f"module 'cssam' has no attribute '{name}'")
