"""A run's folder: which run it holds, where unfinished work is kept, and how results are published."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from upath import UPath

from gp_models.errors import InputError
from gp_models.system.files import PathLike, as_bytes, as_path, is_local, reachable
from pipelines.compute.shared_storage import refuse_job_folder
from pipelines.reporter import say
from pipelines.storage.earlier_outputs import run_output
from pipelines.storage.fingerprint import code_hash, fingerprint
from pipelines.storage.run_files import METRICS, RECORD, WORK, names_at_risk, read_json, recorded_names
from pipelines.storage.run_lock import locked
from pipelines.storage.run_swap import RunSwap
from pipelines.storage.user_files import Inputs, check_replaceable

Metrics = TypeVar("Metrics")


@dataclass(frozen=True)
class Run(Generic[Metrics]):
    """A finished run. It can be passed to `gp_models.load` in place of its folder."""

    path: UPath
    metrics: Metrics

    def __fspath__(self) -> str:
        return str(self.path)


class RunFolder:
    """`data_and_settings` is their fingerprint. `inputs` are the corpus and the files that the run reads."""

    def __init__(self, path: PathLike, data_and_settings: str, inputs: Inputs = ()) -> None:
        self.path, self._data_and_settings, self._inputs = reachable(path), data_and_settings, inputs
        self._fingerprint = fingerprint(data_and_settings, code_hash("gp_models"), code_hash("pipelines"))
        self.work = self.path / WORK / self._fingerprint
        refuse_job_folder(self.path)
        if self.path.is_file():
            raise InputError(f"{self.path} is a file. -o takes a folder for the run.")

    @property
    def is_finished(self) -> bool:
        is_this_run = read_json(self.path / RECORD).get("fingerprint") == self._fingerprint
        return is_this_run and all((self.path / name).exists() for name in recorded_names(self.path))

    def complete(self, compute: Callable[[UPath], Iterable[tuple[str, bytes | str]]], overwrite: bool) -> Run[Any]:
        """Publish the files that `compute` makes in the work folder, unless this very run is there already."""
        with self.claim(overwrite):
            if not overwrite and self.is_finished:
                say(f"{self.path} already holds this run, so nothing is trained again.")
            else:
                self.publish(compute(self.work))
            return Run(self.path, json.loads((self.path / METRICS).read_bytes()))

    @contextmanager
    def claim(self, overwrite: bool) -> Iterator[None]:
        """Hold the folder against other commands. An earlier run stays whole until `publish` succeeds."""
        self._overwrite = overwrite
        # A refusal should not even leave a lock file. Where a command may be at work, only the lock can tell.
        if not (self.path / WORK).exists():
            self._check_folder()
        with locked(self.path) as self._check_lock:
            RunSwap(self.path).undo()
            self._check_folder()
            yield

    def publish(self, files: Iterable[tuple[str, bytes | str]]) -> None:
        """Replace any earlier results. Of those that this run does not write, the user's changed ones stay."""
        contents = {name: as_bytes(content) for name, content in files}
        contents[RECORD] = json.dumps(
            {
                "fingerprint": self._fingerprint,
                "data_and_settings": self._data_and_settings,
                "files": list(contents),
                "checksums": {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()},
            }
        ).encode()
        self._check_lock()
        obsolete = [name for name in _untouched_names(self.path) if name not in contents]
        check_run_files(self.path, [*contents, *obsolete], self._inputs, self._overwrite)
        RunSwap(self.path).replace(contents, obsolete)
        self.path.fs.rm((self.path / WORK).path, recursive=True)

    def _check_folder(self) -> None:
        if self.is_finished and not self._overwrite:
            return
        check_run_files(self.path, names_at_risk(self.path), self._inputs, self._overwrite)
        if self._overwrite:
            return
        fix = "Choose another -o, or pass --overwrite to replace it."
        if record := read_json(self.path / RECORD):
            if record.get("data_and_settings") == self._data_and_settings:
                return
            raise InputError(f"{self.path} holds a run with other data or settings. {fix}")
        work = self.path / WORK
        others = [folder for folder in (work.iterdir() if work.is_dir() else ()) if folder.name != self.work.name]
        if any(file.endswith(".safetensors") for other in others for file in other.fs.find(other.path)):
            raise InputError(f"{self.path} holds an unfinished run with other data, settings or code. {fix}")


def check_run_files(folder: UPath, names: Iterable[str], inputs: Inputs, overwrite: bool) -> None:
    """Raise if writing these names of a run would replace a file of the user's."""
    kind = run_output({folder / name for name in recorded_names(folder)})
    check_replaceable((folder / name for name in names), kind, _checksums(folder), inputs, overwrite)


def _untouched_names(folder: UPath) -> list[str]:
    files = {name: folder / name for name in recorded_names(folder) if (folder / name).is_file()}
    kind, checksums = run_output(set(files.values())), _checksums(folder)
    return [name for name, file in files.items() if kind.is_untouched(file, checksums)]


def _checksums(folder: UPath) -> dict[UPath, str]:
    recorded = read_json(folder / RECORD).get("checksums")
    if not isinstance(recorded, dict):
        return {}
    return {folder / name: recorded[name] for name in recorded_names(folder) if name in recorded}


def ray_storage(work: PathLike) -> dict[str, Any]:
    """Ray's own records go beside the work, through the same file system and credentials."""
    from pyarrow.fs import FSSpecHandler, PyFileSystem

    folder = as_path(work) / "ray"
    remote = {} if is_local(folder) else {"storage_filesystem": PyFileSystem(FSSpecHandler(folder.fs))}
    return {"storage_path": folder.path, **remote}
