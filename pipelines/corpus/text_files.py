"""A text file, compressed or not, as UTF-8 with plain line ends."""

import codecs
import io
import json
from collections.abc import Iterator

from upath import UPath

from gp_models.errors import InputError
from gp_models.system.files import open_bytes

_BLOCK_BYTES = 8_000_000
# JSON may spell one character with twelve.
_LONGEST_LINE = 64_000_000


class WrongEncoding(InputError):
    pass


def text_lines(path: UPath, encoding: str | None = None) -> Iterator[str]:
    for _, block in line_blocks(path, encoding):
        yield from io.StringIO(block.decode())


def line_blocks(path: UPath, encoding: str | None) -> Iterator[tuple[int, bytes]]:
    """Whole lines, a few megabytes at a time, with the number of the first."""
    line, rest = 1, b""
    for chunk in utf8_chunks(path, encoding):
        if end := chunk.rfind(b"\n") + 1:
            block, rest = b"".join([rest, memoryview(chunk)[:end]]), chunk[end:]
            yield line, block
            line += block.count(b"\n")
        elif len(rest := rest + chunk) > _LONGEST_LINE:
            raise InputError(f"{path} has a line of more than {_LONGEST_LINE:,} bytes, which is the limit.")
    if rest:
        yield line, rest


def utf8_chunks(path: UPath, encoding: str | None) -> Iterator[bytes]:
    """A byte-order mark or `encoding` decides the encoding, which is otherwise UTF-8."""
    with open_bytes(path) as file:
        content = file.read(_BLOCK_BYTES)
        marked = json.detect_encoding(content[:4])
        encoding = encoding if encoding and marked == "utf-8" else marked
        try:
            "".encode(encoding)
        except LookupError:
            raise InputError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or cp1257.") from None
        decoder, line = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True), 1
        while content:
            following = file.read(_BLOCK_BYTES)
            try:
                chunk = decoder.decode(content, final=not following).encode()
            except UnicodeError as error:
                line += content[: getattr(error, "start", 0)].count(b"\n")
                raise _wrong_encoding(path, encoding, line) from None
            yield chunk
            content, line = following, line + chunk.count(b"\n")


def _wrong_encoding(path: UPath, encoding: str, line: int) -> WrongEncoding:
    others = {"cp1252": "Western", "cp1257": "Baltic", "cp1256": "Arabic", "latin-1": "which reads any byte"}
    choices = ", ".join(f"{name} ({about})" for name, about in others.items() if name != encoding)
    return WrongEncoding(
        f"Line {line} of {path} is not {encoding} text. Save it as UTF-8, or name its encoding with --encoding, "
        f"such as {choices}."
    )
