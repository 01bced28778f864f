"""Opening a text file, compressed or not."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from upath import UPath

from gp_models.errors import InputError
from gp_models.system.files import open_bytes

# JSON may spell one character with twelve.
_LONGEST_LINE = 64_000_000


class WrongEncoding(InputError):
    pass


@contextmanager
def open_lines(path: UPath, encoding: str | None = None) -> Iterator[Iterator[str]]:
    """A line past the limit is refused before it is in memory."""

    def lines(file: IO[str]) -> Iterator[str]:
        while line := file.readline(_LONGEST_LINE):
            if len(line) == _LONGEST_LINE:
                raise InputError(f"{path} has a line of more than {_LONGEST_LINE:,} characters, which is the limit.")
            yield line

    with open_text(path, encoding) as file:
        yield lines(file)


@contextmanager
def open_text(path: UPath, encoding: str | None = None) -> Iterator[IO[str]]:
    """A byte-order mark or `encoding` decides the encoding, which is otherwise UTF-8."""
    with open_bytes(path) as file:
        marked = json.detect_encoding(file.read(4))
        file.seek(0)
        encoding = encoding if encoding and marked == "utf-8" else marked
        try:
            text = io.TextIOWrapper(file, encoding)
        except LookupError:
            raise InputError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or cp1257.") from None
        try:
            yield text
        except UnicodeError:
            raise WrongEncoding(
                f"{path} is not {encoding} text. Save it as UTF-8, or name a table's encoding with "
                "--encoding, such as cp1252 (Western), cp1257 (Baltic) or cp1256 (Arabic)."
            ) from None
