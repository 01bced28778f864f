"""Long feeds, cut into pieces of the training length.

A model's scores drift with length, and its error rates are known only for lengths that it was trained on.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from gp_models.core.author import Author
from gp_models.estimates.reference import Reference
from gp_models.stacking.stack import Stack
from gp_models.text.features.usable import count_letters, usable_lengths

# Beyond this quantile of the training feeds there are too few of them to give error rates.
_LONG_FEED = 0.9
# A feed is left whole up to this many times that length. Letters get more room, since authors' posts differ in length.
_SPARE_POSTS, _SPARE_LETTERS = 1.1, 1.5


@dataclass(frozen=True)
class PieceLength:
    """The length of a long training feed, in posts and in letters of the known `scripts`."""

    posts: int
    letters: float
    scripts: list[str]

    @classmethod
    def of(cls, reference: Reference, stack: Stack) -> Self:
        posts = np.quantile(reference.sizes[reference.whole_rows], _LONG_FEED, method="lower")
        # The calibration's last knot is the same quantile, in letters.
        return cls(max(1, int(posts)), float(np.exp(stack.calibration.knots[-1])), stack.scripts)

    def cut(self, author: Author) -> list[Author]:
        """Pieces that cover the whole feed. A feed that is short, or that the model cannot read, stays as it is."""
        posts, characters = author.posts, author.characters
        has_many_posts = len(posts) > _SPARE_POSTS * self.posts
        if not has_many_posts and characters <= _SPARE_LETTERS * self.letters:
            return [author]
        if not (letters := usable_lengths(count_letters([author]), self.scripts)[0]):
            return [author]
        pieces = _windows(posts, self.posts) if has_many_posts else [posts]
        # Posts may also be far longer than in training, as when a table holds a whole feed in one cell.
        most_characters = self.letters * characters / letters
        pieces = [part for piece in pieces for part in _by_characters(piece, most_characters)]
        return [author] if len(pieces) == 1 else [replace(author, posts=piece) for piece in pieces]


def _windows(posts: tuple[str, ...], size: int) -> list[tuple[str, ...]]:
    """Runs of exactly `size` posts, which overlap where they do not come out even."""
    starts = np.linspace(0, len(posts) - size, math.ceil(len(posts) / size)).round().astype(int)
    return [posts[start : start + size] for start in starts]


def _by_characters(posts: tuple[str, ...], most: float) -> Sequence[tuple[str, ...]]:
    characters = sum(map(len, posts))
    if characters <= _SPARE_LETTERS * most:
        return [posts]
    count = math.ceil(characters / most)
    if count <= len(posts):
        return _windows(posts, len(posts) // count)
    return [(part,) for post in posts for part in _split_at_spaces(post, math.ceil(len(post) / most))]


def _split_at_spaces(post: str, count: int) -> list[str]:
    cuts = np.linspace(0, len(post), count + 1).astype(int).tolist()
    for index in range(1, count):
        # Some scripts have no spaces.
        cuts[index] = max(post.rfind(" ", cuts[index - 1] + 1, cuts[index]), 0) or cuts[index]
    return [post[start:end] for start, end in pairwise(cuts)]
