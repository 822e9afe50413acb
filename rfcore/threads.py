"""Keep BLAS on one thread.

Trials need it, so that their rounding does not depend on the machine's cores. So do loops that
alternate small NumPy and SciPy calls: each library has its own pool of threads, and the two
contend so badly that such a loop can run ten times slower.
"""

import contextlib
import functools
import sys
from collections.abc import Iterator

from threadpoolctl import ThreadpoolController

LARGE = 10**6  # entries of a matrix whose factorisation gains more from threads than it loses


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread, in a ``with`` block or a decorated function."""
    pools = _pools(len(sys.modules))
    is_limited = all(pool.num_threads == 1 for pool in pools.lib_controllers)
    with contextlib.nullcontext() if is_limited else pools.limit(limits=1):
        yield


def threads_for(entries: int) -> contextlib.AbstractContextManager[None]:
    """Limit BLAS to one thread, unless the matrix at hand is large."""
    return one_blas_thread() if entries < LARGE else contextlib.nullcontext()


def blas_libraries() -> list[str]:
    """Name each BLAS that this process has loaded, with its version and its kind of processor."""
    pools = _pools(len(sys.modules)).select(user_api="blas").info()
    names = {f"{p['internal_api']} {p['version']} ({p.get('architecture', '?')})" for p in pools}
    return sorted(names)


@functools.lru_cache(maxsize=1)
def _pools(modules_loaded: int) -> ThreadpoolController:
    """Find the thread pools, which takes milliseconds, again only after an import."""
    return ThreadpoolController()
