"""Shortened copies of authors, from whose scores a model learns how little a short text tells."""

import math
from collections.abc import Sequence

import numpy as np

from gp_models.author import Author

_MOST_PER_AUTHOR = 8
_FEWEST_CHARACTERS = 25


def shortened_copies(authors: Sequence[Author], most: int, seed: int) -> tuple[list[Author], np.ndarray]:
    """Up to `most` copies, with lengths spread evenly on a log scale, and the index of each one's author."""
    rng = np.random.default_rng(seed)
    lengths = np.array([sum(map(len, author.posts)) * author.has_text for author in authors])
    long_enough = rng.permutation(np.flatnonzero(lengths > 2 * _FEWEST_CHARACTERS))
    owners = np.sort(np.tile(long_enough, _MOST_PER_AUTHOR)[:most])
    copies = []
    for owner in owners:
        wanted = math.exp(rng.uniform(math.log(_FEWEST_CHARACTERS), math.log(lengths[owner] / 2)))
        posts, first = authors[owner].posts, rng.integers(len(authors[owner].posts))
        # Neighbouring posts share a topic, as those of a real short feed do.
        copies.append(Author("", authors[owner].lang, _about(int(wanted), posts[first:] + posts[:first])))
    return copies, owners


def _about(characters: int, posts: tuple[str, ...]) -> tuple[str, ...]:
    """Whole posts, unless the first alone is far too long."""
    if len(posts[0]) > 6 * characters or len(posts) == 1:
        start = posts[0][:characters]
        return (start.rpartition(" ")[0] or start,)
    return posts[: np.searchsorted(np.cumsum([len(post) for post in posts]), characters) + 1]
