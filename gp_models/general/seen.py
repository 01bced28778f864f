"""Recognises the authors that `general` was trained on, whose scores from it would be too good.

Ids and much else vary between copies of a corpus, so an author is known by shingles: short passages of their text.
The package holds only hashes of a few shingles of each training author.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

import numpy as np
from safetensors.numpy import load, save

from gp_models.core.author import Author
from gp_models.general import FOLDER
from gp_models.general.shingles import are_among, letter_shingles, stop_word_keys, word_shingles, words_of
from gp_models.text.features.ngrams import TermKeys

SKETCH_FILE = FOLDER / "seen.safetensors"
# An author gets a shingle of each kind from up to this many posts. A lone post gives four.
_POSTS_FOR_LETTERS, _POSTS_FOR_WORDS, _LONE_POST_HASHES = 10, 3, 4


def was_trained_on(authors: Sequence[Author]) -> np.ndarray:
    """A mask of the authors who share a passage with a training author of `general`."""
    return _shipped_sketch().matches(authors)


@dataclass(frozen=True)
class Sketch:
    """The hashes of a few shingles of each author, which none of the others has."""

    shingles: TermKeys
    stop_words: TermKeys

    @classmethod
    def of(cls, authors: Sequence[Author], stop_words: Iterable[str] = ()) -> Self:
        stops = stop_word_keys(stop_words)
        by_letters = _own_shingles(authors, letter_shingles, _POSTS_FOR_LETTERS)
        by_words = _own_shingles(authors, partial(word_shingles, stop_words=stops), _POSTS_FOR_WORDS)
        return cls(TermKeys(np.union1d(by_letters, by_words)), stops)

    @classmethod
    def parse(cls, content: bytes) -> Self:
        arrays = load(content)
        return cls(TermKeys(np.cumsum(arrays["gaps"], dtype=np.uint64)), TermKeys(arrays["stop_words"]))

    def dump(self) -> bytes:
        """The gaps between sorted hashes take half the room of the hashes."""
        gaps = np.diff(self.shingles.keys, prepend=np.uint64(0))
        return save({"gaps": gaps.astype(np.min_scalar_type(gaps.max(initial=0))), "stop_words": self.stop_words.keys})

    def matches(self, authors: Sequence[Author]) -> np.ndarray:
        texts = (words_of(author.posts) for author in authors)
        both = (np.append(letter_shingles(text), word_shingles(text, self.stop_words)) for text in texts)
        return np.fromiter((are_among(shingles, self.shingles).any() for shingles in both), bool, len(authors))


@cache
def _shipped_sketch() -> Sketch:
    return Sketch.parse(SKETCH_FILE.read_bytes())


def _own_shingles(
    authors: Sequence[Author], shingles_of: Callable[[np.ndarray], np.ndarray], most_posts: int
) -> np.ndarray:
    """One from each of an author's longest posts, so that a part of the posts is recognised too."""
    wholes = [np.unique(shingles_of(words_of(author.posts))) for author in authors]
    hashes, users = np.unique(np.concatenate(wholes), return_counts=True)
    shared, chosen = TermKeys(hashes[users > 1]), list[np.ndarray]()

    def own(shingles: np.ndarray) -> np.ndarray:
        return shingles[~are_among(shingles, shared)]

    for author, whole in zip(authors, wholes, strict=True):
        by_post = [shingles for post in author.posts if len(shingles := own(shingles_of(words_of([post]))))]
        # Where all posts are short, only shingles that span several are left.
        longest = sorted(by_post or [own(whole)], key=len, reverse=True)[:most_posts]
        chosen += (np.unique(post)[: max(1, _LONE_POST_HASHES // len(longest))] for post in longest)
    return np.concatenate(chosen)
