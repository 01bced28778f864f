"""Exchanging a run's files for new ones, so that the old run survives a failure at any step.

No storage replaces several files in one step. So the new files are first written aside, and the old ones copied aside,
which is where a full disk shows. Only then does the folder change, under a journal from which that can be undone.
"""

import json
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress

from upath import UPath

from gp_models.system.files import FREE_SPACE, explaining_full_disk, is_local, write_atomically
from pipelines.errors import RunFailed
from pipelines.storage.run_files import MODEL_MANIFEST, WORK, read_json, run_file_names


class RunSwap:
    """The caller holds the folder's lock."""

    def __init__(self, folder: UPath) -> None:
        self._folder, self._aside = folder, folder / WORK / "swap"
        self._new, self._old, self._journal = self._aside / "new", self._aside / "old", self._aside / "journal.json"

    def replace(self, contents: Mapping[str, bytes], obsolete: Iterable[str]) -> None:
        """Write `contents` by name, and delete the `obsolete` files."""
        new_names = _manifest_last(contents)
        old_names = _manifest_last(name for name in {*contents, *obsolete} if (self._folder / name).exists())
        try:
            for name in new_names:
                write_atomically(self._new / name, contents[name])
            for name in old_names:
                _copy(self._folder / name, self._old / name)
            write_atomically(self._journal, json.dumps({"old": old_names, "new": new_names}))
            # The manifest is deleted first and written last, so that a half-replaced model cannot be loaded.
            for name in reversed(old_names):
                if name == MODEL_MANIFEST or name not in contents:
                    (self._folder / name).unlink()
            for name in new_names:
                _put_in_place(self._new / name, self._folder / name)
        except BaseException:
            self.undo()
            raise
        self._journal.unlink()

    def undo(self) -> None:
        """Put back what an exchange that failed, or was killed, has changed."""
        if journal := read_json(self._journal):
            old_names, new_names = run_file_names(journal.get("old")), run_file_names(journal.get("new"))
            try:
                for name in set(new_names) - set(old_names):
                    (self._folder / name).unlink(missing_ok=True)
                for name in old_names:
                    if (self._old / name).exists():
                        _put_in_place(self._old / name, self._folder / name)
                self._journal.unlink()
            except Exception as error:
                raise RunFailed(
                    f"Could not write to {self._folder}: {error}. Any earlier run is kept in {self._old}. "
                    "Run the same command again, which first puts it back."
                ) from error
        with suppress(FileNotFoundError):
            self._aside.fs.rm(self._aside.path, recursive=True)


def _manifest_last(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name == MODEL_MANIFEST, name))


def _copy(source: UPath, target: UPath) -> None:
    with explaining_full_disk(str(target), FREE_SPACE):
        if is_local(target):
            target.parent.mkdir(parents=True, exist_ok=True)
        source.fs.cp_file(source.path, target.path)


def _put_in_place(source: UPath, target: UPath) -> None:
    """On a disk by renaming, which needs no room. An object store can only copy."""
    if is_local(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source.path, target.path)
    else:
        _copy(source, target)
