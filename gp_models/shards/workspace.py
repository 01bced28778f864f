"""Where the jobs of a training run, and where their results are kept."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from gp_models.system.cores import map_on_cores

Value = TypeVar("Value")
# A job's result, in named parts that are read apart. Each holds arrays, or lists, dicts and dataclasses of them.
Parts = Mapping[str, Any]


@dataclass(frozen=True)
class Job:
    """`work` can be sent to another machine. `cost` compares it with the other jobs of its stage.

    Jobs that `release_gil` may run side by side in threads. One that `stays_here` needs something of this process.
    """

    work: Callable[[], Parts]
    cost: float = 1
    release_gil: bool = False
    stays_here: bool = False


class Result(Protocol):
    def loader(self, part: str) -> Callable[[], Any]:
        """A function that reads this part, on any machine."""


@dataclass(frozen=True)
class Held(Generic[Value]):
    """A loader of something that is in memory already."""

    value: Value

    def __call__(self) -> Value:
        return self.value


@dataclass(frozen=True)
class HeldResult:
    parts: Parts

    def loader(self, part: str) -> Callable[[], Any]:
        return Held(self.parts[part])


class Workspace:
    """This one runs jobs in this process, and keeps their results in memory. `pipelines` has one for large runs."""

    def run(self, title: str, jobs: Mapping[str, Job]) -> dict[str, Result]:
        """Each job's result. A name stands for one job in the whole run."""
        return {name: HeldResult(parts) for name, parts in run_here(jobs).items()}

    def share(self, name: str, make: Callable[[], Value]) -> Callable[[], Value]:
        """A loader that any job can use, for something that only this process can make."""
        return make


def run_here(jobs: Mapping[str, Job]) -> dict[str, Parts]:
    # The costliest start first, so that the cores finish together.
    threaded = sorted((name for name, job in jobs.items() if job.release_gil), key=lambda name: -jobs[name].cost)
    done = dict(zip(threaded, map_on_cores(lambda name: jobs[name].work(), threaded), strict=True))
    return {name: done[name] if job.release_gil else job.work() for name, job in jobs.items()}
