"""A costly step over a corpus, cached by content: batches of items in, Arrow shards out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import pyarrow as pa

from gp_models.system.files import batched
from pipelines.compute.jobs import Workload, run_jobs
from pipelines.compute.runtime import Runtime
from pipelines.reporter import current_reporter
from pipelines.storage.shard_cache import ShardCache

Item = TypeVar("Item")


@dataclass(frozen=True)
class Stage(Generic[Item]):
    """`compute` turns items by key into a table with a row and a `key` for each. Only the driver touches the cache."""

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
            self.cache.add(tables())

    def _total_size(self, batch: dict[str, Item]) -> float:
        return sum(map(self.size_of, batch.values()))
