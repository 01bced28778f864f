"""A costly step over a corpus, cached by content: batches of items in, Arrow shards out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import pyarrow as pa
from upath import UPath

from gp_models.system.files import batched, is_local
from pipelines.compute.jobs import Workload, run_jobs
from pipelines.compute.runtime import Runtime
from pipelines.reporter import current_reporter
from pipelines.storage.shard_cache import LARGEST_SHARD, ShardCache, write_shard

Item = TypeVar("Item")
# Jobs grow to whole shards only once there are enough of them to spread.
_FEWEST_JOBS = 64


@dataclass(frozen=True)
class Stage(Generic[Item]):
    """`compute` turns items by key into a table with a row and a `key` for each.

    A cluster's workers write to a cache in an object store themselves. To any other, only the driver writes.
    """

    compute: Callable[[dict[str, Item]], pa.Table]
    cache: ShardCache
    workload: Workload
    batch_size: int
    size_of: Callable[[Item], float] = lambda item: 1

    def missing(self, items: Mapping[str, Item]) -> dict[str, Item]:
        return {key: item for key, item in items.items() if key not in self.cache}

    def run(self, items: Mapping[str, Item], runtime: Runtime | None, files: Sequence[str] = ()) -> None:
        """Cache the rows of those items that have none. Without a `runtime`, in this process and in silence."""
        missing, done = self.missing(items), 0
        batches = list(map(dict, batched(missing.items(), self.batch_size)))
        if not (runtime and batches):
            self.cache.add(map(self.compute, batches))
            return

        def tables() -> Iterator[pa.Table]:
            nonlocal done
            for table in run_jobs(self.compute, batches, self.workload, runtime, self._total_size, files):
                done += len(table)
                yield table

        with current_reporter().progress(self.workload.title, len(missing), lambda: done):
            if not runtime.is_cluster or is_local(self.cache.folder):
                self.cache.add(tables())
                return
            per_job = min(LARGEST_SHARD // self.batch_size, 1 + len(batches) // _FEWEST_JOBS)
            compute = partial(_compute_shard, self.compute, self.cache.folder)
            for file, keys in run_jobs(compute, list(batched(batches, per_job)), self.workload, runtime, files=files):
                self.cache.note(file, keys)
                done += len(keys)

    def _total_size(self, batch: dict[str, Item]) -> float:
        return sum(map(self.size_of, batch.values()))


def _compute_shard(
    compute: Callable[[dict[str, Item]], pa.Table], folder: UPath, batches: list[dict[str, Item]]
) -> tuple[UPath, list[str]]:
    return write_shard(folder, pa.concat_tables(map(compute, batches)))
