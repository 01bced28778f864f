"""An author's rows may lie anywhere in a table, so posts are sorted by author on disk, in level memory."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from gp_models.system.scratch import ScratchFile

# Posts are sorted in runs of this many bytes. A run is stored in chunks, of which a range of authors needs only a few.
_RUN_BYTES, _CHUNK_ROWS = 100_000_000, 2048
_RANGE_BYTES, _RANGE_AUTHORS = 16_000_000, 20_000
_KEPT_IN_MEMORY = 4_000_000
SCHEMA = pa.schema({"author": pa.int32(), "text": pa.string(), "post_id": pa.string(), "lang": pa.int32()})


class PostStore:
    """Takes batches of the `SCHEMA`, with authors by number. `source` names the table."""

    def __init__(self, source: str) -> None:
        self._file, self._waiting = ScratchFile(source, _KEPT_IN_MEMORY), list[pa.RecordBatch]()
        # Each chunk's first and last author, and its place and size in the file.
        self._chunks: list[tuple[int, int, int, int]] = []

    def add(self, posts: pa.RecordBatch) -> None:
        self._waiting.append(posts)
        if sum(batch.nbytes for batch in self._waiting) > _RUN_BYTES:
            self.finish_run()

    def finish_run(self) -> None:
        run, self._waiting = _sorted(self._waiting), []
        for chunk in run.to_batches(_CHUNK_ROWS):
            authors = chunk["author"]
            self._chunks.append((authors[0].as_py(), authors[-1].as_py(), *self._file.append(chunk.serialize())))

    def ranges(self, characters: np.ndarray) -> Iterator[tuple[range, pa.Table]]:
        """Consecutive authors with their posts, each author's in the table's order. `characters` is by author."""
        firsts, lasts, places, sizes = np.reshape(self._chunks, (-1, 4)).T
        loads = np.cumsum(characters / _RANGE_BYTES + 1 / _RANGE_AUTHORS).astype(int)
        bounds = [*np.flatnonzero(np.diff(loads, prepend=-1)).tolist(), len(characters)]
        for start, stop in pairwise(bounds):
            parts = []
            for index in np.flatnonzero((firsts < stop) & (lasts >= start)):
                chunk = pa.ipc.read_record_batch(self._file.read(int(places[index]), int(sizes[index])), SCHEMA)
                parts.append(chunk[slice(*np.searchsorted(chunk["author"].to_numpy(), [start, stop]))])
            yield range(start, stop), _sorted(parts)


def _sorted(batches: list[pa.RecordBatch]) -> pa.Table:
    table = pa.Table.from_batches(batches, SCHEMA).combine_chunks()
    return table.take(np.argsort(table["author"].to_numpy(), kind="stable"))
