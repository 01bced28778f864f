"""Compiled loops side by side, on the cores that this process may use."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def local_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_on_cores(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """For functions that release the GIL. Ray sets `OMP_NUM_THREADS` to a worker's share."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    with ThreadPoolExecutor(max(1, int(share)) if share.isdigit() else local_cpus()) as pool:
        return list(pool.map(function, items))
