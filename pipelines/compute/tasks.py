"""Many short jobs: in this process, or as plain Ray tasks once that is the quicker way."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gp_models.errors import InputError
from gp_models.system.cores import local_cpus
from pipelines.compute.resources import Request, use_own_share
from pipelines.compute.runtime import Runtime
from pipelines.compute.worker_nodes import wait_for_worker_nodes
from pipelines.errors import RunFailed

# Starting Ray, and importing the models in each worker.
_RAY_START_SECONDS = 12
# The first job also loads compiled code, so it says little of the others.
_WARM_UP_JOBS = 1


def run_tasks(
    function: Callable[..., Any],
    jobs: Sequence[tuple[Any, ...]],
    data: Mapping[str, Any],
    runtime: Runtime,
    request: Request,
    on_result: Callable[[Any], None] = lambda result: None,
    uses_gpu: bool = False,
    threaded: bool = False,
) -> None:
    """Call `function(data[lang], lang, *rest)` for each job `(lang, *rest)`, and hand on each result.

    `threaded` jobs take this machine's cores by themselves, and go to Ray only on a cluster.
    """
    seconds: list[float] = []
    for done, job in enumerate(jobs):
        workers, timed = min(request.workers or local_cpus(), len(jobs) - done), seconds[_WARM_UP_JOBS:]
        saving = (len(jobs) - done) * (sum(timed) / len(timed) if timed else 0) * (1 - 1 / workers)
        # A cluster's head is not there to compute.
        if runtime.is_cluster or (saving > _RAY_START_SECONDS and not threaded):
            _on_ray(function, jobs[done:], data, runtime, request, on_result, uses_gpu)
            return
        started = time.monotonic()
        on_result(function(data[job[0]], *job))
        seconds.append(time.monotonic() - started)


def _on_ray(
    function: Callable[..., Any],
    jobs: Sequence[tuple[Any, ...]],
    data: Mapping[str, Any],
    runtime: Runtime,
    request: Request,
    on_result: Callable[[Any], None],
    uses_gpu: bool,
) -> None:
    pool = runtime.start().pool(len(jobs), request, uses_gpu)
    wait_for_worker_nodes(pool)

    import ray

    shared = {lang: ray.put(own) for lang, own in data.items()}
    task = ray.remote(num_cpus=1, num_gpus=pool.gpus)(_call)
    waiting = list(reversed(jobs))
    running: list[Any] = []
    try:
        while waiting or running:
            while waiting and len(running) < pool.most:
                job = waiting.pop()
                running.append(task.remote(function, shared[job[0]], *job))
            (finished,), running = ray.wait(running)
            on_result(ray.get(finished))
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), InputError):
            raise cause from None
        raise RunFailed.during("Fitting", error) from error


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    use_own_share()
    return function(*arguments)
