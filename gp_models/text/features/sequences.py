"""Documents as runs of characters or tokens, held in flat arrays."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit
from tokenizers import CompiledTokenizer, Regex, Tokenizer, models, pre_tokenizers

from gp_models.core.keys import string_keys

# A word with its marks and any "#" or "@" before it, or any other single sign, emoji included.
# Chinese has no spaces, so each of its characters is a token.
TOKEN_PATTERN = r"[#@]?[\w&&[^\p{Han}]]+|\S\p{M}*"
# WEKA's tokens: whatever stands between white space and common punctuation.
WEKA_TOKEN_PATTERN = r"""[^\s.,;:'"()?!]+"""
_TOKENIZER_BATCH = 256


@dataclass(frozen=True)
class Sequences:
    """Document `d` is `symbols[ids[starts[d]:ends[d]]]`.

    Symbols are sorted by key, so their order says nothing of which documents came along.
    """

    symbols: pa.LargeStringArray
    keys: np.ndarray
    ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def from_ids(cls, symbols: pa.Array, ids: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Self:
        """Sort the symbols by key, and merge those that are spelt the same."""
        symbols = symbols.cast(pa.large_string())
        keys, first, new_ids = np.unique(string_keys(symbols), return_index=True, return_inverse=True)
        return cls(symbols.take(first), keys, renumbered(ids, new_ids.astype(np.int32)), starts, ends)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, starts=self.starts[rows], ends=self.ends[rows])

    def lowercased(self) -> Self:
        return self.from_ids(pc.utf8_lower(self.symbols), self.ids, self.starts, self.ends)

    def reverse_in_place(self, rows: np.ndarray) -> None:
        for start, end in zip(self.starts[rows], self.ends[rows], strict=True):
            self.ids[start:end] = self.ids[start:end][::-1]

    def document_frequencies(self) -> np.ndarray:
        return _document_frequencies(self.ids, self.starts, self.ends, len(self.keys))

    def terms(self, ids: np.ndarray) -> pa.Array:
        return self.symbols.take(ids)

    def encode(self, new_ids: np.ndarray) -> list[np.ndarray]:
        """Each document with symbol `s` replaced by `new_ids[s]`, and dropped where that is negative."""
        ids, bounds = _encode(self.ids, self.starts, self.ends, new_ids)
        return [ids[start:end] for start, end in pairwise(bounds)]


def split_chars(documents: list[str]) -> Sequences:
    bounds = np.cumsum([0, *map(len, documents)])
    points = np.frombuffer("".join(documents).encode("utf-32-le"), np.int32)
    distinct = np.flatnonzero(_is_used(points))
    symbols = pa.array(list(map(chr, distinct)), pa.large_string())
    order = np.argsort(keys := string_keys(symbols))
    ids_by_point = np.zeros(distinct.max(initial=0) + 1, np.int32)
    ids_by_point[distinct[order]] = np.arange(len(order))
    return Sequences(symbols.take(order), keys[order], renumbered(points, ids_by_point), bounds[:-1], bounds[1:])


def split_tokens(documents: list[str], pattern: str = TOKEN_PATTERN) -> Sequences:
    spaced = [
        np.from_dlpack(encoding.ids_dlpack).astype(np.uint8).tobytes()
        for start in range(0, len(documents), _TOKENIZER_BATCH)
        for encoding in _open_tokenizer(pattern).encode_batch(documents[start : start + _TOKENIZER_BATCH])
    ]
    tokens = pc.split_pattern(pa.array([b"".join(spaced)], pa.large_binary()), " ").flatten()[:-1]
    encoded = tokens.dictionary_encode()
    bounds = np.cumsum([0, *(document.count(b" ") for document in spaced)])
    return Sequences.from_ids(encoded.dictionary, encoded.indices.to_numpy(), bounds[:-1], bounds[1:])


@cache
def _open_tokenizer(pattern: str) -> CompiledTokenizer:
    """A tokenizer with no vocabulary: it spells each token in bytes, with a space after it.

    Vocabularies are fitted per fold, so tokenising has to work before there is one.
    """
    alphabet = {f"<0x{byte:02X}>": byte for byte in range(256)}
    tokenizer = Tokenizer(models.BPE(alphabet, [], byte_fallback=True, end_of_word_suffix=" "))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(pattern), "removed", invert=True)
    return tokenizer.compile()


@njit(cache=True, nogil=True)
def renumbered(ids: np.ndarray, new_ids: np.ndarray) -> np.ndarray:
    """`new_ids[ids]`, for which numpy would first copy all ids to 64 bits."""
    result = np.empty(len(ids), np.int32)
    for place in range(len(ids)):
        result[place] = new_ids[np.uint32(ids[place])]
    return result


@njit(cache=True, nogil=True)
def _is_used(points: np.ndarray) -> np.ndarray:
    is_used = np.zeros(points.max() + 1 if len(points) else 0, np.bool_)
    for point in points:
        is_used[np.uint32(point)] = True
    return is_used


@njit(cache=True, nogil=True)
def _document_frequencies(ids: np.ndarray, starts: np.ndarray, ends: np.ndarray, size: int) -> np.ndarray:
    frequencies = np.zeros(size, np.int64)
    last_seen = np.full(size, -1, np.int32)
    for document in range(len(starts)):
        for symbol in ids[starts[document] : ends[document]]:
            frequencies[symbol] += last_seen[symbol] != document
            last_seen[symbol] = document
    return frequencies


@njit(cache=True, nogil=True)
def _encode(
    ids: np.ndarray, starts: np.ndarray, ends: np.ndarray, new_ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    encoded = np.empty((ends - starts).sum(), np.int32)
    bounds = np.zeros(len(starts) + 1, np.int64)
    size = 0
    for document in range(len(starts)):
        for place in range(np.uint64(starts[document]), np.uint64(ends[document])):
            encoded[size] = new_id = new_ids[np.uint32(ids[place])]
            size += new_id >= 0
        bounds[document + 1] = size
    return encoded[:size], bounds
