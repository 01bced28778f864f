"""A function over a stream of batches, in order and in level memory: in threads here, or on a cluster's workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from gp_models.system.cores import local_cpus
from pipelines.compute.jobs import Workload, run_jobs
from pipelines.compute.runtime import Runtime

Batch = TypeVar("Batch")
Result = TypeVar("Result")
# More would only wait for the GIL.
_MOST_THREADS = 4
# The driver holds one round of batches at a time.
_BATCHES_PER_WORKER, _MOST_BATCHES_IN_ROUND = 8, 128


def map_batches(
    function: Callable[[Batch], Result],
    batches: Iterable[Batch],
    title: str,
    runtime: Runtime,
    in_threads: bool = True,
    most_at_once: int = _MOST_BATCHES_IN_ROUND,
) -> Iterator[tuple[Batch, Result]]:
    """Each batch with its result. A single batch is not worth sending anywhere."""
    rest = iter(batches)
    first = list(islice(rest, 2))
    if len(first) > 1 and runtime.is_cluster:
        return _on_workers(function, chain(first, rest), title, runtime, most_at_once)
    if len(first) > 1 and in_threads:
        return _in_threads(function, chain(first, rest))
    return ((batch, function(batch)) for batch in chain(first, rest))


def _in_threads(function: Callable[[Batch], Result], batches: Iterator[Batch]) -> Iterator[tuple[Batch, Result]]:
    threads, started = min(_MOST_THREADS, local_cpus()), deque[tuple[Batch, Future[Result]]]()
    with ThreadPoolExecutor(threads) as pool:
        while True:
            started.extend(
                (batch, pool.submit(function, batch)) for batch in islice(batches, threads + 1 - len(started))
            )
            if not started:
                return
            batch, result = started.popleft()
            yield batch, result.result()


def _on_workers(
    function: Callable[[Batch], Result], batches: Iterator[Batch], title: str, runtime: Runtime, most_at_once: int
) -> Iterator[tuple[Batch, Result]]:
    size = min(most_at_once, _BATCHES_PER_WORKER * runtime.pool(most_at_once, uses_gpu=False).most)
    while in_round := list(islice(batches, size)):
        results = run_jobs(function, in_round, Workload(title, is_stream=True), runtime)
        yield from zip(in_round, results, strict=True)
        in_round.clear()
