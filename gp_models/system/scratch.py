"""A temporary file without a name, which is gone however the process ends."""

import tempfile
import weakref
from contextlib import suppress
from threading import Lock

from gp_models.system.files import explaining_full_disk

_FIX = (
    "It needs about as much room as their text. Free some space, or set TMPDIR (TMP on Windows) to a folder with more."
)


class ScratchFile:
    """Its first bytes stay in memory. `whose` says in a message whose posts it holds."""

    def __init__(self, whose: str, kept_in_memory: int) -> None:
        self._whose, self._lock = whose, Lock()
        self._file = tempfile.SpooledTemporaryFile(kept_in_memory)  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)

    def append(self, content: bytes) -> tuple[int, int]:
        """Returns its place and size."""
        with self._lock, explaining_full_disk(f"the temporary folder, where the posts of {self._whose} wait", _FIX):
            place = self._file.seek(0, 2)
            size = self._file.write(content)
            self._file.flush()
        return place, size

    def read(self, place: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(place)
            return self._file.read(size)


def _discard(file: tempfile.SpooledTemporaryFile) -> None:
    # On a full disk, closing fails as writing did.
    with suppress(OSError):
        file.close()
