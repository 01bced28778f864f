"""A text file, compressed or not, as UTF-8 with plain line ends."""

import codecs
import io
import json
from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
from upath import UPath

from gp_models.errors import InputError
from gp_models.system.files import open_bytes

_BLOCK_BYTES = 4_000_000
# JSON may spell one character with twelve.
_LONGEST_LINE = 64_000_000
codecs.register_error("gp-lone-surrogate", lambda error: ("\ud800", getattr(error, "end", 0)))
# The number of a line, and whole lines from that one on.
Block = tuple[int, bytes]


class WrongEncoding(InputError):
    pass


def text_lines(path: UPath, encoding: str | None = None) -> Iterator[str]:
    for _, block in line_blocks(path, encoding):
        yield from io.StringIO(block.decode())


def line_blocks(path: UPath, encoding: str | None, longest_line: int = _LONGEST_LINE) -> Iterator[Block]:
    """A few megabytes at a time.

    A byte-order mark or `encoding` decides the encoding, which is otherwise UTF-8.
    """
    with open_bytes(path) as file:
        start = file.read(_BLOCK_BYTES)
        marked = json.detect_encoding(start[:4])
        encoding = encoding if encoding and marked == "utf-8" else marked
        chunks, line = _as_utf8(chain([start], iter(partial(file.read, _BLOCK_BYTES), b"")), encoding), 1
        for block in _whole_lines(chunks, longest_line, path):
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
            _check_utf8(block, line, encoding, path)
            yield line, block
            line += count_byte(block, b"\n")


def _whole_lines(chunks: Iterator[bytes], longest_line: int, path: UPath) -> Iterator[bytes]:
    rest = bytearray()
    for chunk in chunks:
        # A carriage return at the very end may be half of a line end.
        if end := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1:
            yield b"".join([rest, memoryview(chunk)[:end]])
            rest.clear()
        rest += memoryview(chunk)[end:]
        if len(rest) > longest_line:
            raise InputError(f"{path} has a line of more than {longest_line:,} bytes, which is the limit.")
    if rest:
        yield bytes(rest)


def _as_utf8(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """What the encoding cannot read becomes bytes that are no UTF-8 either, whose line is found later."""
    if encoding == "utf-8":
        return chunks
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or cp1257.") from None
    return (text.encode(errors="surrogatepass") for text in codecs.iterdecode(chunks, encoding, "gp-lone-surrogate"))


def _check_utf8(block: bytes, first_line: int, encoding: str, path: UPath) -> None:
    try:
        as_one_cell(block).cast(pa.large_string())
    except pa.ArrowInvalid:
        lines = enumerate(block.split(b"\n"), start=first_line)
        line = next(line for line, content in lines if content.decode(errors="ignore").encode() != content)
        others = {"cp1252": "Western", "cp1257": "Baltic", "cp1256": "Arabic", "latin-1": "which reads any byte"}
        choices = ", ".join(f"{name} ({about})" for name, about in others.items() if name != encoding)
        raise WrongEncoding(
            f"Line {line} of {path} is not {encoding} text. Save it as UTF-8, or name its encoding with --encoding, "
            f"such as {choices}."
        ) from None


def as_one_cell(block: bytes) -> pa.LargeBinaryArray:
    """For Arrow's functions, without a copy."""
    bounds = pa.array([0, len(block)], pa.int64()).buffers()[1]
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, bounds, pa.py_buffer(block)])


def count_byte(block: bytes, byte: bytes) -> int:
    """Several times as fast as `bytes.count`, and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(byte)))
