"""A job's result in a run's work folder: a safetensors file for each part, and then a mark that it is whole.

Only the code that wrote them reads them, so they are no stored format. Like a saved model, they hold no pickle.
"""

import json
import mmap
import pkgutil
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import lru_cache, partial
from typing import IO, Any

import numpy as np
from upath import UPath

from gp_models.saving.serialization import dump, from_arrays
from gp_models.shards.workspace import Parts
from gp_models.system.files import as_path, is_local, safe_name, write_atomically

_FINISHED = ".finished"
# A shard is read once in each epoch, so a worker keeps a copy of this many on its own disk.
_SHARD_PART, _MOST_LOCAL_COPIES = "features", 512


@dataclass(frozen=True)
class StoredResult:
    folder: str
    job: str

    @property
    def is_finished(self) -> bool:
        return self._file(_FINISHED).exists()

    def write(self, parts: Parts) -> None:
        for part, value in parts.items():
            write_atomically(self._file(f".{part}.safetensors"), dump(value, _encode))
        write_atomically(self._file(_FINISHED), "")

    def loader(self, part: str) -> Callable[[], Any]:
        return partial(self._read, part)

    def _read(self, part: str) -> Any:
        file = self._file(f".{part}.safetensors")
        if is_local(file):
            with open(file.path, "rb") as opened:
                return _parse(_mapped(opened))
        return _parse(_mapped(_local_copy(str(file))) if part == _SHARD_PART else bytearray(file.read_bytes()))

    def _file(self, ending: str) -> UPath:
        return as_path(self.folder) / f"{safe_name(self.job)}{ending}"


def finished_jobs(results: dict[str, StoredResult]) -> set[str]:
    """By one listing of each folder, where a request per job would be slow."""
    folders = [as_path(folder) for folder in {result.folder for result in results.values()}]
    names = {file.name for folder in folders if folder.is_dir() for file in folder.iterdir()}
    return {job for job, result in results.items() if f"{safe_name(result.job)}{_FINISHED}" in names}


@lru_cache(_MOST_LOCAL_COPIES)
def _local_copy(address: str) -> IO[bytes]:
    """The file has no name, so it is gone however the worker ends."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    with as_path(address).open("rb", block_size=2**26) as original:
        shutil.copyfileobj(original, copy, 2**24)
    copy.flush()
    return copy


def _mapped(file: IO[bytes]) -> mmap.mmap:
    # Copy-on-write, since numba would compile each loop again for read-only arrays.
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)


def _parse(content: mmap.mmap | bytearray) -> Any:
    """safetensors' own reader would copy every array, also those that a job never looks at."""
    start = 8 + int.from_bytes(content[:8], "little")
    data, arrays = np.frombuffer(content, np.uint8, offset=start), {}
    for name, about in json.loads(content[8:start]).items():
        kind = "?" if about["dtype"] == "BOOL" else f"{about['dtype'][0].lower()}{int(about['dtype'][1:]) // 8}"
        arrays[name] = data[slice(*about["data_offsets"])].view(kind).reshape(about["shape"])
    return from_arrays(arrays, _decode)


def _encode(value: Any) -> Any:
    if not is_dataclass(value):
        return value.item()
    name = f"{type(value).__module__}:{type(value).__name__}"
    return {"$dataclass": name, **{field.name: getattr(value, field.name) for field in fields(value)}}


def _decode(node: dict[str, Any]) -> Any:
    if (name := node.pop("$dataclass", None)) is None:
        return node
    kind = pkgutil.resolve_name(name) if name.startswith("gp_models.") else None
    if not (isinstance(kind, type) and is_dataclass(kind) and kind.__module__.startswith("gp_models.")):
        raise ValueError(f"A file in the work folder names {name}, which is no data of a model's")
    return kind(**node)
