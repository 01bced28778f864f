"""Shortened copies of authors. Calibration learns from their scores how much less reliable a short text is."""

import math
from collections.abc import Sequence

import numpy as np

from gp_models.core.author import Author

_MOST_PER_AUTHOR = 8
_FEWEST_CHARACTERS = 25
# Longer posts, such as speeches, are also cut themselves.
_LONG_POST = 500


def shortened_copies(authors: Sequence[Author], most: int, seed: int) -> tuple[list[Author], np.ndarray]:
    """Up to `most` copies of at most half the length, spread evenly on a log scale, and each one's author."""
    rng = np.random.default_rng(seed)
    lengths = np.array([author.characters * author.has_text for author in authors])
    long_enough = rng.permutation(np.flatnonzero(lengths > 2 * _FEWEST_CHARACTERS))
    owners = np.sort(np.tile(long_enough, _MOST_PER_AUTHOR)[:most])
    copies = [Author("", authors[owner].lang, _part(authors[owner].posts, lengths[owner], rng)) for owner in owners]
    return copies, owners


def size_in_posts(copy: Author, owner: Author) -> float:
    """A part of a post counts as that part of the author's average one."""
    if len(copy.posts) != 1 or copy.posts[0] in owner.posts:
        return len(copy.posts)
    return min(1, len(copy.posts[0]) * len(owner.posts) / owner.characters)


def _part(posts: tuple[str, ...], characters: int, rng: np.random.Generator) -> tuple[str, ...]:
    average = characters / len(posts)
    cuts_posts = len(posts) == 1 or average > _LONG_POST
    least, most = (_FEWEST_CHARACTERS / average, len(posts) / 2) if cuts_posts else (1, len(posts) // 2 + 1)
    size, first = math.exp(rng.uniform(math.log(least), math.log(most))), rng.integers(len(posts))
    if size < 1:
        start = posts[first][: int(size * average)]
        return (start.rpartition(" ")[0] or start,)
    # Neighbouring posts share a topic, as those of a real short feed do.
    return (posts[first:] + posts[:first])[: int(size)]
