"""An author's rows may lie anywhere in a table, so posts are sorted by author on disk, in level memory."""

import tempfile
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from itertools import pairwise
from threading import Lock

import numpy as np
import pyarrow as pa

from gp_models.system.files import explaining_full_disk

# Posts are sorted in runs of this many bytes. A run is stored in chunks, of which a range of authors needs only a few.
_RUN_BYTES, _CHUNK_ROWS = 100_000_000, 2048
_RANGE_BYTES, _RANGE_AUTHORS = 16_000_000, 20_000
_KEPT_IN_MEMORY = 4_000_000
SCHEMA = pa.schema({"author": pa.int32(), "text": pa.string(), "post_id": pa.string(), "lang": pa.int32()})


class PostStore:
    """Takes batches of the `SCHEMA`, with authors by number. `source` names the table."""

    def __init__(self, source: str) -> None:
        self._source, self._waiting, self._lock = source, list[pa.RecordBatch](), Lock()
        self._file = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        # Each chunk's first and last author, and its place and size in the file.
        self._chunks: list[tuple[int, int, int, int]] = []

    def add(self, posts: pa.RecordBatch) -> None:
        self._waiting.append(posts)
        if sum(batch.nbytes for batch in self._waiting) > _RUN_BYTES:
            self.finish_run()

    def finish_run(self) -> None:
        run, self._waiting = _sorted(self._waiting), []
        with self._explaining_a_full_disk():
            for chunk in run.to_batches(_CHUNK_ROWS):
                place, authors = self._file.tell(), chunk["author"]
                self._chunks.append(
                    (authors[0].as_py(), authors[-1].as_py(), place, self._file.write(chunk.serialize()))
                )
            self._file.flush()

    def ranges(self, characters: np.ndarray) -> Iterator[tuple[range, pa.Table]]:
        """Consecutive authors with their posts, each author's in the table's order. `characters` is by author."""
        firsts, lasts, places, sizes = np.reshape(self._chunks, (-1, 4)).T
        loads = np.cumsum(characters / _RANGE_BYTES + 1 / _RANGE_AUTHORS).astype(int)
        bounds = [*np.flatnonzero(np.diff(loads, prepend=-1)).tolist(), len(characters)]
        for start, stop in pairwise(bounds):
            parts = []
            for index in np.flatnonzero((firsts < stop) & (lasts >= start)):
                chunk = self._read(int(places[index]), int(sizes[index]))
                parts.append(chunk[slice(*np.searchsorted(chunk["author"].to_numpy(), [start, stop]))])
            yield range(start, stop), _sorted(parts)

    def _read(self, place: int, size: int) -> pa.RecordBatch:
        with self._lock:
            self._file.seek(place)
            return pa.ipc.read_record_batch(self._file.read(size), SCHEMA)

    def _explaining_a_full_disk(self) -> AbstractContextManager[None]:
        return explaining_full_disk(
            f"the temporary folder, where the posts of {self._source} wait",
            "It needs about as much room as their text. Free some space, or set TMPDIR (TMP on Windows) to a folder "
            "with more.",
        )


def _sorted(batches: list[pa.RecordBatch]) -> pa.Table:
    table = pa.Table.from_batches(batches, SCHEMA).combine_chunks()
    return table.take(np.argsort(table["author"].to_numpy(), kind="stable"))


def _discard(file: tempfile.SpooledTemporaryFile) -> None:
    # On a full disk, closing fails as writing did.
    with suppress(OSError):
        file.close()
