"""Reading fastText's `.vec`, `.vec.gz` and `.bin` files, keeping only the words asked for."""

import struct
from collections.abc import Collection
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa
from upath import UPath

from gp_models.core.keys import string_keys
from gp_models.errors import InputError
from gp_models.system.files import open_bytes

_MAGIC = 793712314
_HEADER = struct.Struct("<2i12id3i2q")
_ENTRY_TAIL = 9  # a word's count and type
_MATRIX_HEADER = struct.Struct("<?2q")


@dataclass(frozen=True)
class WordVectors:
    """`matrix` has a row for each of the sorted `keys`."""

    keys: np.ndarray
    matrix: np.ndarray


def read_vectors(path: UPath, words: Collection[str]) -> WordVectors:
    """The vectors of those words that the file has. A `.bin` file also builds them for words that it never saw."""
    is_binary = ".bin" in [suffix.lower() for suffix in path.suffixes[-2:]]
    try:
        with open_bytes(path) as stream:
            found, size = (_read_binary if is_binary else _read_text)(stream, {word.encode() for word in words})
    except (ValueError, struct.error) as error:
        raise InputError(
            f"Could not read {path} as fastText vectors: {error}. Pass a whole .vec, .vec.gz or .bin file."
        ) from error
    if not found:
        raise InputError(f"{path} has none of the corpus's words. Pass vectors of the corpus's language.")
    keys = string_keys(pa.array(list(found), pa.large_string()))
    order = np.argsort(keys)
    return WordVectors(keys[order], np.array(list(found.values()), np.float32).reshape(-1, size)[order])


def _read_text(stream: IO[bytes], words: set[bytes]) -> tuple[dict[str, np.ndarray], int]:
    header = stream.readline().decode("utf-8-sig").split()
    if len(header) != 2 or not all(map(str.isdigit, header)):
        raise ValueError("its first line is not the number of words and their size")
    missing, size = map(int, header)
    vectors = {}
    for number, line in enumerate(stream, start=2):
        word, _, values = line.partition(b" ")
        missing -= bool(values)
        if word in words:
            vectors[word.decode()] = vector = np.array(values.split(), np.float32)
            if len(vector) != size or not np.isfinite(vector).all():
                raise ValueError(f"line {number} does not hold {size} numbers")
    if missing > 0:
        raise ValueError(f"it ends early, with {missing:,} of its words missing")
    return vectors, size


def _read_binary(stream: IO[bytes], words: set[bytes]) -> tuple[dict[str, np.ndarray], int]:
    magic, _, size, *arguments, _, entries, known, _, _, pruned = _HEADER.unpack(stream.read(_HEADER.size))
    buckets, shortest, longest = arguments[7:10]
    if magic != _MAGIC:
        raise ValueError("it does not start as fastText's models do")
    word_rows = {word: [row] for row, word in enumerate(_read_words(stream, entries)[:known]) if word in words}
    if pruned >= 0 or _MATRIX_HEADER.unpack(stream.read(_MATRIX_HEADER.size))[0]:
        raise ValueError("it is quantised")
    rows = {
        word: word_rows.get(word, [])
        + [known + _hash(piece) % buckets for piece in _subwords(word.decode(), shortest, longest) if buckets]
        for word in words
    }
    start, row_bytes, matrix = stream.tell(), 4 * size, {}
    for row in sorted({row for matrix_rows in rows.values() for row in matrix_rows}):
        stream.seek(start + row * row_bytes)
        matrix[row] = np.frombuffer(stream.read(row_bytes), "<f4", count=size)
    return {
        word.decode(): np.mean([matrix[row] for row in matrix_rows], 0)
        for word, matrix_rows in rows.items()
        if matrix_rows
    }, size


def _read_words(stream: IO[bytes], count: int) -> list[bytes]:
    words: list[bytes] = []
    buffer, place = b"", 0
    while len(words) < count:
        end = buffer.find(b"\0", place)
        if 0 <= end < len(buffer) - _ENTRY_TAIL:
            words.append(buffer[place:end])
            place = end + 1 + _ENTRY_TAIL
        elif more := stream.read(1 << 20):
            buffer, place = buffer[place:] + more, 0
        else:
            raise ValueError("it ends inside its word list")
    stream.seek(stream.tell() - len(buffer) + place)
    return words


def _subwords(word: str, shortest: int, longest: int) -> list[str]:
    marked = f"<{word}>"
    pieces = [marked[at : at + n] for n in range(max(shortest, 2), longest + 1) for at in range(len(marked) - n + 1)]
    # fastText leaves out the two marks on their own.
    return pieces + list(word) if shortest <= 1 <= longest else pieces


def _hash(piece: str) -> int:
    """FNV-1a as fastText has it, which sign-extends each byte."""
    value = 2166136261
    for byte in piece.encode():
        value = (value ^ (byte | 0xFFFFFF00 if byte > 127 else byte)) * 16777619 & 0xFFFFFFFF
    return value
