"""Rows that were costly to compute, kept under their keys in Parquet shards."""

import contextlib
import uuid
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

import pyarrow as pa
from upath import UPath

from gp_models.system.files import atomic_writer, cache_folder, map_in_threads
from pipelines.storage.fingerprint import fingerprint

LARGEST_SHARD = 256


class ShardCache:
    """`version` is all that the rows depend on besides their keys. A shard never changes, so runs may share a cache."""

    def __init__(self, name: str, *version: Any) -> None:
        self.folder = cache_folder() / name / fingerprint(*version)
        # Rows are as a rule read in the order in which they were written.
        self._shard = lru_cache(16)(_read)

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def __getitem__(self, key: str) -> dict[str, Any]:
        file, row = self._places[key]
        return self._shard(file).slice(row, 1).to_pylist()[0]

    def add(self, tables: Iterable[pa.Table]) -> None:
        """Each has a column `key`. Shards start small and grow, so that even a kill loses little of the work."""
        waiting: list[pa.Table] = []
        written = 0
        try:
            for table in tables:
                waiting.append(table)
                if sum(map(len, waiting)) >= min(LARGEST_SHARD, written / 4):
                    shard, waiting = pa.concat_tables(waiting), []
                    written += self._write(shard)
        finally:
            if waiting:
                self._write(pa.concat_tables(waiting))

    @cached_property
    def _places(self) -> dict[str, tuple[UPath, int]]:
        files = sorted(self.folder.glob("*.parquet")) if self.folder.is_dir() else []
        by_file = zip(files, map_in_threads(_keys, files), strict=True)
        return {key: (file, row) for file, keys in by_file for row, key in enumerate(keys)}

    def note(self, file: UPath, keys: list[str]) -> None:
        """A shard that was just written."""
        self._places.update((key, (file, row)) for row, key in enumerate(keys))

    def _write(self, shard: pa.Table) -> int:
        self.note(*write_shard(self.folder, shard))
        return len(shard)


def write_shard(folder: UPath, shard: pa.Table) -> tuple[UPath, list[str]]:
    from pyarrow.parquet import write_table

    with atomic_writer(file := folder / f"{uuid.uuid4().hex}.parquet") as content:
        write_table(shard, content, compression="none", use_dictionary=False, write_statistics=False)
    return file, shard["key"].to_pylist()


def _read(file: UPath, columns: list[str] | None = None) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    with file.open("rb") as content:
        return ParquetFile(content).read(columns, use_threads=False)


def _keys(file: UPath) -> list[str]:
    # The rows of a damaged shard are computed again.
    with contextlib.suppress(OSError, pa.ArrowException):
        return _read(file, ["key"])["key"].to_pylist()
    return []
