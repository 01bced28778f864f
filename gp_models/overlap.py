"""Authors who share most of their posts or photos, such as one person's two accounts. Only hashes are compared."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gp_models.author import Author
from gp_models.text.keys import string_keys
from gp_models.text.normalize import join_posts

# What more authors than this use is a stock phrase or picture, and links nobody.
_MOST_USERS = {"posts": 20, "photos": 4, "ids": 20}
# A shorter post may be the same by chance.
_SHORTEST_POST = 20
# Unless there are at least this many of them, and all are the same.
_FEWEST_IDENTICAL = 3


@dataclass(frozen=True)
class Items:
    """Each author's distinct posts or photos as `sizes` keys in a row, and one key for them as a whole, or 0."""

    keys: np.ndarray
    sizes: np.ndarray
    wholes: np.ndarray

    @classmethod
    def of(cls, per_author: Iterable[Sequence[str]], shortest: int = 0) -> Self:
        keys, wholes = [np.empty(0, np.uint64)], []
        for items in per_author:
            distinct = list(set(items))
            own = string_keys(pa.array([item.encode(errors="replace") for item in distinct], pa.large_binary()))
            keys.append(own[np.fromiter(map(len, distinct), int) >= shortest])
            wholes.append(own.sum() if len(own) >= _FEWEST_IDENTICAL else 0)
        return cls(np.concatenate(keys), np.array([len(own) for own in keys[1:]], int), np.array(wholes, np.uint64))

    @classmethod
    def of_posts(cls, authors: Iterable[Author]) -> Self:
        return cls.of(([join_posts([post]) for post in author.posts] for author in authors), _SHORTEST_POST)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("keys", "sizes", "wholes")))


def twins(items: Items, kind: str, corpora: int = 1) -> np.ndarray:
    """Pairs of authors, [pairs, 2], of whom one has more than half of their items in common with the other."""
    owners = np.repeat(np.arange(len(items.sizes)), items.sizes)
    _, columns, users = np.unique(items.keys, return_inverse=True, return_counts=True)
    shared = (users[columns] > 1) & (users[columns] <= corpora * _MOST_USERS[kind])
    uses = sparse.csr_array((np.ones(shared.sum()), (owners[shared], columns[shared])), (len(items.sizes), len(users)))
    common = sparse.triu(uses @ uses.T, k=1).tocoo()
    most = 2 * common.data > np.minimum(items.sizes[common.row], items.sizes[common.col])

    _, firsts, kinds = np.unique(items.wholes, return_index=True, return_inverse=True)
    copies = np.flatnonzero((firsts[kinds] != np.arange(len(kinds))) & (items.wholes != 0))
    pairs = np.concatenate([np.column_stack(common.coords)[most], np.column_stack([firsts[kinds][copies], copies])])
    return np.unique(pairs, axis=0)


def leaders_of(pairs: np.ndarray, has_text: np.ndarray) -> np.ndarray:
    """For each author, one who stands for all that are linked to them: the first with text, if any has some."""
    links = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(has_text),) * 2)
    groups = connected_components(links, directed=False)[1]
    order = np.argsort(~has_text, kind="stable")
    return order[np.unique(groups[order], return_index=True)[1]][groups]
