"""A workspace in a folder. A job's result is its checkpoint, so after a failure only unfinished jobs run again."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from upath import UPath

from gp_models.shards.workspace import Job, Parts, Result, Value, Workspace, run_here
from pipelines.compute.jobs import Workload, run_jobs
from pipelines.compute.runtime import Runtime
from pipelines.reporter import current_reporter
from pipelines.storage.job_results import StoredResult, finished_jobs


class FolderWorkspace(Workspace):
    """Jobs run on Ray Data on a cluster. On one machine they run in this process, whose threads use all cores."""

    def __init__(self, folder: UPath, runtime: Runtime) -> None:
        self._folder, self._runtime = folder, runtime

    def run(self, title: str, jobs: Mapping[str, Job]) -> dict[str, Result]:
        with self.stage(title, jobs) as (results, pending):
            spread = [job for job in pending.values() if self._runtime.is_cluster and not job.stays_here]
            run_here({name: job for name, job in pending.items() if not self._runtime.is_cluster or job.stays_here})
            self.run_anywhere(title, spread)
        return results

    def run_anywhere(self, title: str, jobs: list[Job]) -> None:
        """On Ray Data, if that is the quicker way."""
        list(run_jobs(partial(_run_numbered, jobs), range(len(jobs)), Workload(title), self._runtime))

    def share(self, name: str, make: Callable[[], Value]) -> Callable[[], Value]:
        if not self._runtime.is_cluster:
            return make
        if not (result := StoredResult(str(self._folder / "shared"), name)).is_finished:
            result.write({"value": make()})
        return result.loader("value")

    @contextmanager
    def stage(self, title: str, jobs: Mapping[str, Job]) -> Iterator[tuple[dict[str, Result], dict[str, Job]]]:
        """Shows progress. Gives all results, and the unfinished jobs, each of which now stores its result."""
        results = {name: StoredResult(str(self._folder / title.lower()), name) for name in jobs}
        finished = finished_jobs(results)
        pending = {
            name: replace(job, work=partial(_run_and_store, job, results[name]))
            for name, job in jobs.items()
            if name not in finished
        }

        def count_finished() -> int:
            # A store that is away for a moment is no reason for the progress bar's thread to die.
            with contextlib.suppress(Exception):
                finished.update(finished_jobs(results))
            return len(finished)

        with current_reporter().progress(title, len(jobs), count_finished) if pending else contextlib.nullcontext():
            yield dict(results), pending


def _run_and_store(job: Job, result: StoredResult) -> Parts:
    # Ray hands out a job again if its worker was lost, also one that had just finished.
    if not result.is_finished:
        result.write(job.work())
    return {}


def _run_numbered(jobs: list[Job], number: int) -> None:
    jobs[number].work()
