"""Recognises the authors that `general` was trained on, whose scores from it would be too good.

Ids, case, spacing and the division into posts vary between copies of a corpus. So an author is known by shingles:
runs of letters from their text. The package holds only hashes of a few shingles of each training author.
"""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numba import njit
from safetensors.numpy import load, save

from gp_models.core.author import Author
from gp_models.core.keys import extend_key, find_slot
from gp_models.general import FOLDER
from gp_models.text.features.ngrams import TermKeys

SKETCH_FILE = FOLDER / "seen.safetensors"
# About nine words: rarely shared by chance, yet within one chat message.
_SHINGLE_LETTERS = 40
# Only one shingle in eight is kept, chosen by its hash, which saves most look-ups.
_SAMPLING_BITS = 3
# A text of 10,000 letters then matches by collision less than once in 10,000 times.
_HASH_BITS = 42
# An author gets a hash for each of up to ten posts. A lone post gets four.
_MOST_POSTS, _LONE_POST_HASHES = 10, 4
_MULTIPLIER = 0x100000001B3
_OLDEST_FACTOR = pow(_MULTIPLIER, _SHINGLE_LETTERS, 2**64)
_LOWER_CASE = bytes(range(256)).lower()
_NOT_LETTERS = bytes(set(range(256)) - set(string.ascii_letters.encode()))


def was_trained_on(authors: Sequence[Author]) -> np.ndarray:
    """A mask of the authors who share a passage with a training author of `general`."""
    return _shipped_sketch().matches(authors)


@dataclass(frozen=True)
class Sketch(TermKeys):
    """The hashes of a few shingles of each author, which none of the others has."""

    @classmethod
    def of(cls, authors: Sequence[Author]) -> Self:
        wholes = [np.unique(_shingles(author.posts)) for author in authors]
        hashes, users = np.unique(np.concatenate(wholes), return_counts=True)
        shared = TermKeys(hashes[users > 1])

        def own(shingles: np.ndarray) -> np.ndarray:
            return shingles[~_are_among(shingles, shared.keys, shared.table)]

        chosen = []
        for author, whole in zip(authors, wholes, strict=True):
            by_post = [shingles for post in author.posts if len(shingles := own(_shingles([post])))]
            # Where all posts are short, only shingles that span several are left.
            chosen.append(_spread_over_posts(by_post or [own(whole)]))
        return cls(np.unique(np.concatenate(chosen)))

    @classmethod
    def parse(cls, content: bytes) -> Self:
        return cls(np.cumsum(load(content)["gaps"], dtype=np.uint64))

    def dump(self) -> bytes:
        """The gaps between sorted hashes take half the room of the hashes."""
        gaps = np.diff(self.keys, prepend=np.uint64(0))
        return save({"gaps": gaps.astype(np.min_scalar_type(gaps.max(initial=0)))})

    def matches(self, authors: Sequence[Author]) -> np.ndarray:
        found = (_are_among(_shingles(author.posts), self.keys, self.table).any() for author in authors)
        return np.fromiter(found, bool, len(authors))


@cache
def _shipped_sketch() -> Sketch:
    return Sketch.parse(SKETCH_FILE.read_bytes())


def _spread_over_posts(posts: list[np.ndarray]) -> np.ndarray:
    """A hash from each of the longest posts, so that a part of the posts is recognised too. Few posts give several."""
    posts = sorted(posts, key=len, reverse=True)[:_MOST_POSTS]
    per_post = max(1, _LONE_POST_HASHES // len(posts))
    return np.concatenate([np.unique(post)[:per_post] for post in posts])


def _shingles(posts: Sequence[str]) -> np.ndarray:
    letters = "".join(posts).encode("ascii", "ignore").translate(_LOWER_CASE, _NOT_LETTERS)
    return _sampled_hashes(np.frombuffer(letters, np.uint8))


@njit(cache=True, nogil=True)
def _sampled_hashes(letters: np.ndarray) -> np.ndarray:
    """A Rabin-Karp rolling hash, mixed so that its bits are independent."""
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
def _are_among(hashes: np.ndarray, keys: np.ndarray, table: np.ndarray) -> np.ndarray:
    found = np.empty(len(hashes), np.bool_)
    for place, key in enumerate(hashes):
        found[place] = table[find_slot(table, keys, key)] >= 0
    return found
