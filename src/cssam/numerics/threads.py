"""Keep linear algebra on one thread, since its rounding follows the number of threads."""

from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg  # noqa: F401 (only a library that is loaded can be limited)
from threadpoolctl import threadpool_limits


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Also a decorator. The engine's own threads divide the labellings instead."""
    with threadpool_limits(1, user_api="blas"):
        yield
