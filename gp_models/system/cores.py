"""Running compiled loops in parallel, on the cores that this process may use."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def local_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_on_cores(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """For functions that release the GIL. Ray sets `OMP_NUM_THREADS` to a worker's share."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    with ThreadPoolExecutor(max(1, int(share)) if share.isdigit() else local_cpus()) as pool:
        return list(pool.map(function, items))


def one_blas_thread() -> AbstractContextManager[Any]:
    """For many small products, where more threads only wait for each other, and their number changes the rounding."""
    return _blas().limit(limits=1)


@cache
def _blas() -> Any:
    # scipy brings a BLAS of its own, which must be loaded to be found.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
