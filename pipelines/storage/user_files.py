"""The rule for replacing a file, which every command that writes follows.

A command replaces its own untouched earlier output, anything else only with --overwrite, and its inputs never.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from upath import UPath

from gp_models.errors import InputError
from gp_models.system.files import PathLike, as_path, content_hash, files_under, is_local, map_in_threads
from pipelines.corpus.base import Corpus

Input = Corpus | PathLike | None
Inputs = Sequence[Input]


@dataclass(frozen=True)
class OutputKind:
    """What one command writes.

    `recognises` judges by the content, for a file whose checksum was not kept: one that was moved, or written on
    another machine or by release 0.1.0. `objection` is said of a file that is no such output,
    and `elsewhere` tells how to write to another place.
    """

    command: str
    recognises: Callable[[UPath], bool]
    objection: str
    elsewhere: str = "Choose another -o"

    def is_untouched(self, file: UPath, checksums: Mapping[UPath, str]) -> bool:
        return content_hash(file) == checksums[file] if file in checksums else self.recognises(file)


def check_replaceable(
    files: Iterable[UPath], kind: OutputKind, checksums: Mapping[UPath, str], inputs: Inputs, overwrite: bool
) -> None:
    """Raise unless all of `files` may be written. `checksums` are those that the command left them with."""
    existing = [file for file in files if file.exists()]
    paths = _input_paths(inputs)
    named = {_identity(path) for path in paths}
    for file in existing:
        if _identity(file) in named:
            raise InputError(
                f"{file} is the corpus itself, or another input of this command, which --overwrite does not replace "
                "either. Choose another -o."
            )
        if file.is_dir():
            raise InputError(f"{file} is a folder, where a file is to be written. Choose another -o.")
    verdicts = map_in_threads(lambda file: kind.is_untouched(file, checksums), existing)
    foreign = {_identity(file): file for file, untouched in zip(existing, verdicts, strict=True) if not untouched}
    if not foreign:
        return
    # Only now, since listing a corpus is slow, and since a command's own output may lie in a folder that it reads.
    for read in _files_within(paths, inputs):
        if read.exists() and (match := foreign.get(_identity(read))):
            raise InputError(
                f"{match} {kind.objection}. It lies among the inputs of this command, which --overwrite does not "
                "replace either. Choose another -o."
            )
    if not overwrite:
        first = next(iter(foreign.values()))
        raise InputError(f"{first} {kind.objection}. {kind.elsewhere}, or pass --overwrite to replace it.")


def _input_paths(inputs: Inputs) -> list[UPath]:
    names = (name for source in inputs for name in (source.inputs if isinstance(source, Corpus) else [source]))
    return [path for path in map(as_path, filter(None, names)) if path.exists()]


def _files_within(paths: list[UPath], inputs: Inputs) -> Iterator[UPath]:
    for path in paths:
        if path.is_dir():
            yield from files_under(path)
    for source in inputs:
        if isinstance(source, Corpus) and source.has_photos:
            yield from (as_path(photo) for author in source for photo in author.photos)


def _identity(path: UPath) -> Hashable:
    """The same for all names of a file: through links, and in any letter case where the file system ignores it."""
    if not is_local(path):
        return str(path)
    status = path.stat()
    return status.st_dev, status.st_ino
