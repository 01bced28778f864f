"""Shortened copies of authors. Calibration learns from their scores how much less reliable a short text is."""

import math

import numpy as np

from gp_models.core.author import Author

_MOST_PER_AUTHOR = 8
_FEWEST_CHARACTERS = 25
# Longer posts, such as speeches, are also cut themselves.
_LONG_POST = 500


def copy_owners(characters: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """The author of each of up to `most` copies."""
    long_enough = rng.permutation(np.flatnonzero(characters > 2 * _FEWEST_CHARACTERS))
    return np.sort(np.tile(long_enough, _MOST_PER_AUTHOR)[:most])


def shortened_copy(author: Author, rng: np.random.Generator) -> Author:
    """Of at most half the length. Many copies' lengths are spread evenly on a log scale."""
    return Author("", author.lang, _part(author.posts, author.characters, rng))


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
