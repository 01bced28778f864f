"""Independent jobs: in this process, or on Ray Data once that is the quicker way."""

import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from gp_models.system.cores import local_cpus
from pipelines.compute.resources import Request, limit_worker_resources
from pipelines.compute.runtime import Runtime, worker_errors_explained
from pipelines.compute.shared_storage import check_workers_see
from pipelines.compute.worker_nodes import wait_for_worker_nodes
from pipelines.reporter import say

if TYPE_CHECKING:
    from ray import ObjectRef

Job = TypeVar("Job")
Result = TypeVar("Result")
# Starting Ray, and importing the models in each worker.
_RAY_START_SECONDS = 15
_WORTH_ANNOUNCING_SECONDS = 30


@dataclass(frozen=True)
class Workload:
    """What decides where a stage's jobs run. `title` names it to the user, and in Ray's dashboard."""

    title: str
    uses_gpu: bool = False
    # For loading a pretrained network in each worker.
    load_seconds: float = 0
    # Estimated seconds per unit of job size. Without it, the first jobs are timed.
    seconds: float | None = None
    # A stream's results keep their order. Its jobs come in many rounds and load no network, so they are plain tasks,
    # whose processes Ray keeps.
    is_stream: bool = False


def is_worth_ray(workload: Workload, seconds_here: float, jobs: int, runtime: Runtime) -> bool:
    """Whether the remaining jobs should go to Ray. `seconds_here` is what they would take in this process."""
    request = runtime.options.request
    # A cluster's head is not there to compute, and only Ray places work on GPUs as the user asked.
    if runtime.is_cluster or (workload.uses_gpu and (runtime.is_started or request != Request())):
        return True
    workers = min(request.workers or local_cpus(), jobs)
    return seconds_here * (1 - 1 / workers) > _RAY_START_SECONDS + workload.load_seconds


def duration(seconds: float) -> str:
    if seconds >= 2 * 3600:
        return f"{seconds / 3600:.0f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds >= 90 else f"{seconds:.0f} seconds"


def run_jobs(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    workload: Workload,
    runtime: Runtime,
    size_of: Callable[[Job], float] = lambda job: 1,
    files: Sequence[str] = (),
) -> Iterator[Result]:
    """Each job's result. Only a stream's are in order. `function` goes to Ray once, and reads `files`."""
    size_left, timed_size, timed_seconds, is_announced = sum(map(size_of, jobs)), 0.0, 0.0, False
    for done, job in enumerate(jobs):
        seconds_left = size_left * (workload.seconds or timed_seconds / max(timed_size, 1))
        if seconds_left > _WORTH_ANNOUNCING_SECONDS and not (is_announced or runtime.is_cluster):
            say(f"{workload.title}: the rest will take up to about {duration(seconds_left)}.")
            is_announced = True
        if is_worth_ray(workload, seconds_left, len(jobs) - done, runtime):
            yield from _on_ray_data(function, jobs[done:], workload, runtime, files)
            return
        started, size_left = time.monotonic(), size_left - size_of(job)
        yield function(job)
        # The first job also loads compiled code and weights, so it says little of the others.
        if done:
            timed_size, timed_seconds = timed_size + size_of(job), timed_seconds + time.monotonic() - started


def _on_ray_data(
    function: Callable[[Job], Result], jobs: Sequence[Job], workload: Workload, runtime: Runtime, files: Sequence[str]
) -> Iterator[Result]:
    pool = runtime.pool(len(jobs), workload.uses_gpu)
    if runtime.is_cluster and files:
        check_workers_see(pool, files)
    wait_for_worker_nodes(pool)

    import ray.data

    # Pickled, because posts and file names need not be the valid UTF-8 that Arrow demands.
    rows = ray.data.from_items([{"job": pickle.dumps(job)} for job in jobs], override_num_blocks=len(jobs))
    rows.context.raise_original_map_exception = True
    rows.context.execution_options.preserve_order = workload.is_stream
    if workload.is_stream:
        task = _named_task(f"{workload.title}Worker", ray.put(function))
        results = rows.map(task, compute=ray.data.TaskPoolStrategy(size=pool.most), num_cpus=1)
    else:
        results = rows.map(
            type(f"{workload.title}Worker", (_Worker,), {}),
            fn_constructor_args=(ray.put(function),),
            compute=ray.data.ActorPoolStrategy(min_size=pool.fewest, max_size=pool.most),
            num_cpus=1,
            num_gpus=pool.gpus,
        )
    with worker_errors_explained(workload.title):
        for batch in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            yield from (pickle.loads(result.as_py()) for result in batch["result"])


class _Worker:
    def __init__(self, function: "ObjectRef[Callable[[Any], Any]]") -> None:
        import ray

        limit_worker_resources()
        self._function = ray.get(function)

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        return {"result": pickle.dumps(self._function(pickle.loads(row["job"])))}


@lru_cache(1)
def _worker_for(function: "ObjectRef[Callable[[Any], Any]]") -> _Worker:
    return _Worker(function)


def _named_task(name: str, function: "ObjectRef[Callable[[Any], Any]]") -> Callable[[Any], dict[str, bytes]]:
    """Ray's dashboard and the worker's process show its name."""

    def task(row: dict[str, bytes]) -> dict[str, bytes]:
        return _worker_for(function)(row)

    task.__name__ = name
    return task
