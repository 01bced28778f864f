"""A run's folder: whose it is, where unfinished work waits, and how results are published."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from upath import UPath

from gp_models.errors import InputError
from gp_models.files import PathLike, as_path, is_local, reachable, write_atomically
from gp_models.layout import MANIFEST, MODELS
from pipelines.console import say
from pipelines.fingerprint import code_hash, fingerprint
from pipelines.run_lock import locked
from pipelines.shared_storage import refuse_job_folder

METRICS, PREDICTIONS, REPORT = "metrics.json", "predictions.csv", "report.html"
RESULTS, TRACES = "results.csv", "training-hashes.safetensors"
_RECORD, _WORK, _PUBLISHED = "run.json", ".unfinished-run", "published.json"


@dataclass(frozen=True)
class Run:
    """A finished run. It can be passed to `gp_models.load` in place of its folder."""

    path: UPath
    metrics: dict[str, Any]

    def __fspath__(self) -> str:
        return str(self.path)


class RunFolder:
    """`inputs` is the fingerprint of the run's data and settings."""

    def __init__(self, path: PathLike, inputs: str) -> None:
        self.path = reachable(path)
        self._fingerprint = fingerprint(inputs, code_hash("gp_models"), code_hash("pipelines"))
        self.work = self.path / _WORK / self._fingerprint
        refuse_job_folder(self.path)
        if self.path.is_file():
            raise InputError(f"{self.path} is a file. -o takes a folder for the run.")

    @property
    def is_finished(self) -> bool:
        record = read_json(self.path / _RECORD)
        return self._is_ours(record) and all((self.path / name).exists() for name in record["files"])

    def _is_ours(self, record: dict[str, Any]) -> bool:
        return record.get("fingerprint") == self._fingerprint

    def complete(self, compute: Callable[[UPath], Iterable[tuple[str, bytes | str]]], overwrite: bool) -> Run:
        """Publish the files that `compute` makes in the work folder, unless this very run is there already."""
        with self.claim(overwrite):
            if not overwrite and self.is_finished:
                say(f"{self.path} already holds this run, so nothing is trained again.")
            else:
                self.publish(compute(self.work))
            return Run(self.path, json.loads((self.path / METRICS).read_bytes()))

    @contextmanager
    def claim(self, overwrite: bool) -> Iterator[None]:
        """Hold the folder against other commands. An earlier run stays whole until `publish`."""
        with locked(self.path) as self._check_lock:
            if not (overwrite or self._is_ours(read_json(self.path / _RECORD))):
                self._refuse_other_runs()
            yield

    def publish(self, files: Iterable[tuple[str, bytes | str]]) -> None:
        """Replace any earlier results. The model stops loading first and loads again only once it is whole."""
        self._check_lock()
        log = self.path / _WORK / _PUBLISHED
        earlier = {*read_json(self.path / _RECORD).get("files", []), *read_json(log).get("files", [])}
        # If this is interrupted, the log tells the next attempt which files are ours.
        write_atomically(log, json.dumps({"files": sorted(earlier)}))
        for name in (_RECORD, f"{MODELS}/{MANIFEST}", *earlier):
            if ".." not in name.split("/") and not name.startswith("/"):
                (self.path / name).unlink(missing_ok=True)
        names: list[str] = []
        for name, content in files:
            names.append(name)
            write_atomically(log, json.dumps({"files": names}))
            write_atomically(self.path / name, content)
        write_atomically(self.path / _RECORD, json.dumps({"fingerprint": self._fingerprint, "files": names}))
        self.path.fs.rm((self.path / _WORK).path, recursive=True)

    def _refuse_other_runs(self) -> None:
        work = self.path / _WORK
        fix = "Choose another -o, or pass --overwrite to replace it."
        if (self.path / _RECORD).exists():
            raise InputError(f"{self.path} holds a run with other data, settings or code. {fix}")
        others = [each for each in (work.iterdir() if work.is_dir() else ()) if each.name != self._fingerprint]
        if any(file.endswith(".safetensors") for other in others for file in other.fs.find(other.path)):
            raise InputError(f"{self.path} holds an unfinished run with other data, settings or code. {fix}")
        if not (work / _PUBLISHED).exists():
            for name in (METRICS, PREDICTIONS, REPORT, RESULTS, f"{MODELS}/{MANIFEST}"):
                if (self.path / name).exists():
                    raise InputError(f"{self.path} already holds a {name}. {fix}")


def is_run_file(file: UPath) -> bool:
    return file.name in read_json(file.parent / _RECORD).get("files", [])


def ray_storage(work: PathLike) -> dict[str, Any]:
    """Ray's own records go beside the work, through the same file system and credentials."""
    from pyarrow.fs import FSSpecHandler, PyFileSystem

    folder = as_path(work) / "ray"
    remote = {} if is_local(folder) else {"storage_filesystem": PyFileSystem(FSSpecHandler(folder.fs))}
    return {"storage_path": folder.path, **remote}


def read_json(file: UPath) -> dict[str, Any]:
    try:
        content = json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
