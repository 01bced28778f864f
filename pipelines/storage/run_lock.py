"""One command at a time on a run folder. A lock never outlives its command, however that ends."""

import contextlib
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout
from upath import UPath

from gp_models.errors import InputError
from gp_models.system.files import is_local
from pipelines.errors import RunFailed
from pipelines.reporter import say

_NAME = ".lock"
HEARTBEAT_SECONDS = 3.0
_MISSED_BEATS = 7


@contextmanager
def locked(folder: UPath) -> Iterator[Callable[[], None]]:
    """Yields a function that raises if the lock has been lost."""
    if not is_local(folder):
        with _leased(folder) as check:
            yield check
        return
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock((folder / _NAME).path).acquire(timeout=0)
    except Timeout:
        raise _busy(folder) from None
    with held:
        yield lambda: None


@contextmanager
def _leased(folder: UPath) -> Iterator[Callable[[], None]]:
    """An object store has no locks. The holder keeps rewriting a file, and one left unchanged is abandoned."""
    file, owner, stop = folder / _NAME, uuid.uuid4().hex, threading.Event()

    def holder() -> str:
        try:
            # A run that was copied from a disk brings an empty file, which is nobody's.
            return file.read_text() or "nobody"
        except FileNotFoundError:
            return ""

    def beat(mode: str = "overwrite") -> None:
        file.fs.pipe_file(file.path, f"{owner} {uuid.uuid4().hex}".encode(), mode=mode)

    def keep_beating() -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            # The next beat may get through. A store's client has many errors that are no OSError.
            with contextlib.suppress(Exception):
                if holder().startswith(owner):
                    beat()

    def check() -> None:
        if not holder().startswith(owner):
            raise RunFailed(f"Another command has taken over {folder}, so this one writes no results.")

    # Looked at first, because some stores ignore the condition of "create".
    if not (seen := holder()):
        try:
            beat("create")
        except OSError:
            # Stores differ in the error that they give for a file that exists.
            if not (seen := holder()):
                raise
    if seen:
        say(f"Checking whether another command is still using {folder}")
        for _ in range(_MISSED_BEATS):
            time.sleep(HEARTBEAT_SECONDS)
            if holder() not in (seen, ""):
                raise _busy(folder) from None
        beat()
    heart = threading.Thread(target=keep_beating, daemon=True)
    heart.start()
    try:
        yield check
    finally:
        stop.set()
        heart.join()
        # A lease that cannot be given back lapses, and must not hide the run's own result or error.
        with contextlib.suppress(Exception):
            if holder().startswith(owner):
                file.unlink()


def _busy(folder: UPath) -> InputError:
    return InputError(f"Another command is using {folder}. Wait for it to end, or choose another -o.")
