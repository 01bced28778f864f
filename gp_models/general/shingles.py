"""Hashes of the passages of a text, by which it is known whatever its case, spacing or division into posts."""

import string
from collections.abc import Iterable, Sequence

import numpy as np
from numba import njit

from gp_models.core.keys import extend_key, find_slot
from gp_models.text.features.ngrams import TermKeys

# About nine words: rarely shared by chance, yet within one chat message.
_SHINGLE_LETTERS = 40
# Only one such shingle in eight is kept, chosen by its hash, which saves most look-ups.
_SAMPLING_BITS = 3
# A content word has at least this many letters. Only those count, so that a stemmer changes few shingles.
_STEM_LETTERS, _SHINGLE_WORDS = 4, 5
# A text of 10,000 letters then matches by collision less than once in 5,000 times.
_HASH_BITS = 42
_MULTIPLIER = 0x100000001B3
_OLDEST_FACTOR = pow(_MULTIPLIER, _SHINGLE_LETTERS, 2**64)
_SPACE = ord(" ")
_LETTERS_AND_SPACES = bytes(byte if chr(byte) in string.ascii_letters else _SPACE for byte in range(256)).lower()


def words_of(posts: Sequence[str]) -> np.ndarray:
    """As bytes in lower case, each word with a space after it."""
    return np.frombuffer((" ".join(posts) + " ").encode("ascii", "ignore").translate(_LETTERS_AND_SPACES), np.uint8)


def word_shingles(text: np.ndarray, stop_words: TermKeys) -> np.ndarray:
    """Of runs of content words. They survive the removal of stop words, which is a common way to prepare a corpus."""
    return _content_hashes(text, stop_words.keys, stop_words.table)


def stop_word_keys(words: Iterable[str]) -> TermKeys:
    return TermKeys(np.unique(_split(words_of(list(words)))[0]))


def are_among(hashes: np.ndarray, known: TermKeys) -> np.ndarray:
    return _are_among(hashes, known.keys, known.table)


@njit(cache=True, nogil=True)
def letter_shingles(text: np.ndarray) -> np.ndarray:
    """Of runs of letters: a Rabin-Karp rolling hash, mixed so that its bits are independent."""
    letters, count = np.empty(len(text), np.uint8), 0
    for byte in text:
        letters[count] = byte
        count += byte != _SPACE
    letters = letters[:count]
    hashes, size, rolling = np.empty(len(letters), np.uint64), 0, np.uint64(0)
    for place, letter in enumerate(letters):
        rolling = rolling * np.uint64(_MULTIPLIER) + np.uint64(letter)
        if place >= _SHINGLE_LETTERS:
            rolling -= np.uint64(letters[place - _SHINGLE_LETTERS]) * np.uint64(_OLDEST_FACTOR)
        if place >= _SHINGLE_LETTERS - 1:
            mixed = extend_key(np.uint64(0), rolling)
            hashes[size] = mixed & np.uint64(2**_HASH_BITS - 1)
            size += mixed >> np.uint64(64 - _SAMPLING_BITS) == 0
    return hashes[:size].copy()


@njit(cache=True, nogil=True)
def _split(text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each word that is long enough, a hash of it and one of its stem."""
    words, stems = np.empty(len(text) // _STEM_LETTERS, np.uint64), np.empty(len(text) // _STEM_LETTERS, np.uint64)
    size, length, word, stem = 0, 0, np.uint64(0), np.uint64(0)
    for letter in text:
        if letter != _SPACE:
            word, length = word * np.uint64(_MULTIPLIER) + np.uint64(letter), length + 1
            stem = word if length == _STEM_LETTERS else stem
            continue
        if length >= _STEM_LETTERS:
            words[size], stems[size], size = extend_key(np.uint64(0), word), stem, size + 1
        length, word = 0, np.uint64(0)
    return words[:size], stems[:size]


@njit(cache=True, nogil=True)
def _content_hashes(text: np.ndarray, stop_keys: np.ndarray, stop_table: np.ndarray) -> np.ndarray:
    words, stems = _split(text)
    stems = stems[~_are_among(words, stop_keys, stop_table)]
    hashes = np.zeros(max(0, len(stems) - _SHINGLE_WORDS + 1), np.uint64)
    for offset in range(_SHINGLE_WORDS):
        for place in range(len(hashes)):
            hashes[place] = extend_key(hashes[place], stems[place + offset])
    return hashes & np.uint64(2**_HASH_BITS - 1)


@njit(cache=True, nogil=True)
def _are_among(hashes: np.ndarray, keys: np.ndarray, table: np.ndarray) -> np.ndarray:
    found = np.empty(len(hashes), np.bool_)
    for place, key in enumerate(hashes):
        found[place] = table[find_slot(table, keys, key)] >= 0
    return found
