"""Duplicate accounts: authors who share most of their posts or photos. Only hashes are compared.

Unrelated authors share items too, such as retweets and slogans. So an item is evidence only if it is *personal*: all
who have it also share most of their other items, and it is not marked as a retweet.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from typing import Self

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gp_models.core.author import Author
from gp_models.core.keys import positions_in, string_keys
from gp_models.text.features.normalize import join_posts

# An item that more authors than this use is boilerplate, and is left out of every count.
_MOST_USERS = {"posts": 20, "photos": 4, "ids": 20}
# A larger set of linked accounts is taken for a chain of unrelated authors.
_MOST_ACCOUNTS = 20
# A shorter post may be the same by chance.
_SHORTEST_POST = 20
# Unless there are at least this many of them, and all are the same.
_FEWEST_IDENTICAL = 3
# Two accounts with this many items, and all the same, are copies even if none is personal.
_MANY_IDENTICAL = 10
# Where strangers share more than this part of the items, one in common may be chance, and it takes two.
_MUCH_SHARING = 0.01
_RETWEET = re.compile(r"RT:? ?@\w", re.IGNORECASE)


@dataclass(frozen=True)
class Items:
    """Hashes of each author's distinct posts or photos. `keys` has them author by author, and `sizes` their numbers.

    `wholes` has one hash of all of an author's items, or 0 if they are too few. `retweets` has the keys of retweets.
    """

    keys: np.ndarray
    sizes: np.ndarray
    wholes: np.ndarray
    retweets: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))

    @classmethod
    def of(cls, per_author: Iterable[Sequence[str]], shortest: int = 0) -> Self:
        distinct = [list(dict.fromkeys(items)) for items in per_author]
        items, counts = list(chain.from_iterable(distinct)), np.array(list(map(len, distinct)), int)
        hashes, is_long = _keys_of(items), np.fromiter(map(len, items), int, len(items)) >= shortest
        owners, wholes = np.repeat(np.arange(len(counts)), counts), np.zeros(len(counts), np.uint64)
        np.add.at(wholes, owners, hashes)
        wholes[counts < _FEWEST_IDENTICAL] = 0
        return cls(hashes[is_long], np.bincount(owners[is_long], minlength=len(counts)), wholes)

    @classmethod
    def of_posts(cls, authors: Iterable[Author]) -> Self:
        feeds = [[join_posts([post]) for post in author.posts] for author in authors]
        retweets = {post for feed in feeds for post in feed if _RETWEET.match(post)}
        return replace(cls.of(feeds, _SHORTEST_POST), retweets=_keys_of(retweets))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls)))

    @property
    def owners(self) -> np.ndarray:
        """The author of each key."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """For each author, how many of their keys are chosen by this mask."""
        return np.bincount(self.owners[chosen], minlength=len(self.sizes))


class ItemIndex:
    """One corpus's items of one kind, indexed for finding duplicate accounts in it or in another corpus."""

    def __init__(self, items: Items, kind: str) -> None:
        self._items = items
        self._keys, columns, users = np.unique(items.keys, return_inverse=True, return_counts=True)
        self._is_boilerplate = users > _MOST_USERS[kind]
        counted, is_retweet = ~self._is_boilerplate[columns], np.isin(self._keys, items.retweets)
        self._sizes = items.count(counted)
        self._uses = self._matrix(items, columns, counted)
        self._users_by_item = self._uses.T.tocsr()

        first, second, _ = self._overlapping(self._uses, self._sizes)
        overlap = sparse.csr_array((np.ones(len(first), np.int32), (first, second)), (len(items.sizes),) * 2)
        shared = self._matrix(items, columns, counted & (users[columns] > 1))
        # For each item, the ordered pairs of its users who overlap. Everyone overlaps with themselves.
        pairs = (overlap @ shared).multiply(shared).sum(axis=0)
        self._is_personal = ((users == 1) | (pairs == users**2)) & ~is_retweet
        among_strangers = ~self._is_personal & ~self._is_boilerplate & ~is_retweet
        self._fewest_personal = 2 if users[among_strangers].sum() > _MUCH_SHARING * self._sizes.sum() else 1

        self._wholes, self._firsts, whole_of, identical = np.unique(
            items.wholes, return_index=True, return_inverse=True, return_counts=True
        )
        # Light users may have the very same few retweets. Copies of an account have something that nobody else has.
        exclusive = items.count((users[columns] == identical[whole_of][items.owners]) & ~is_retweet[columns])
        is_long = (items.sizes >= _MANY_IDENTICAL) & (identical[whole_of] <= _MOST_ACCOUNTS)
        self._is_distinctive = (items.wholes != 0) & ((exclusive > 0) | (items.sizes == 0) | is_long)

    def exact_duplicates(self) -> np.ndarray:
        """Pairs of this corpus's authors, [pairs, 2], whose items are all the same."""
        originals = self._originals(self._items)
        rows = np.flatnonzero((originals >= 0) & (originals != np.arange(len(originals))))
        return np.column_stack([originals[rows], rows])

    def near_duplicates(self) -> np.ndarray:
        """Pairs of this corpus's authors, [pairs, 2], the most alike first."""
        pairs = self._near_duplicates_of(self._items)
        return pairs[pairs[:, 0] < pairs[:, 1]]

    def match(self, others: Items) -> np.ndarray:
        """For each of the other authors, the row of their closest duplicate in this corpus, or -1."""
        pairs, rows = self._near_duplicates_of(others), np.full(len(others.sizes), -1)
        matched, closest = np.unique(pairs[:, 0], return_index=True)
        rows[matched] = pairs[closest, 1]
        originals = self._originals(others)
        return np.where(originals >= 0, originals, rows)

    def _originals(self, others: Items) -> np.ndarray:
        """For each of the other authors, the first row in this corpus with the very same items, or -1."""
        rows = np.append(np.where(self._is_distinctive[self._firsts], self._firsts, -1), -1)
        only_retweets = (others.sizes > 0) & (others.count(np.isin(others.keys, others.retweets)) == others.sizes)
        return np.where(
            only_retweets & (others.sizes < _MANY_IDENTICAL), -1, rows[positions_in(self._wholes, others.wholes)]
        )

    def _near_duplicates_of(self, others: Items) -> np.ndarray:
        """Pairs of another author and one of this corpus, the most alike first."""
        columns = positions_in(self._keys, others.keys)
        # An unknown key is at -1.
        is_boilerplate, is_personal = (
            np.append(flags, False)[columns] for flags in (self._is_boilerplate, self._is_personal)
        )
        sizes = others.count(~is_boilerplate)
        other, row, common = self._overlapping(self._matrix(others, columns, (columns >= 0) & ~is_boilerplate), sizes)
        if not len(other):
            return np.empty((0, 2), int)
        evidence = self._matrix(others, columns, is_personal & ~np.isin(others.keys, others.retweets))
        # Authors of one item each have no second to share.
        needed = np.minimum(self._fewest_personal, np.maximum(others.sizes[other], self._items.sizes[row]))
        is_duplicate = (evidence @ self._users_by_item)[other, row] >= needed
        jaccard = common / (sizes[other] + self._sizes[row] - common)
        order = np.lexsort((row, other, -jaccard))
        return np.column_stack([other, row])[order[is_duplicate[order]]]

    def _overlapping(self, uses: sparse.csr_array, sizes: np.ndarray) -> tuple[np.ndarray, ...]:
        """Pairs of a row of `uses` and one of this corpus that share most of the smaller one's items, and how many."""
        common = (uses @ self._users_by_item).tocoo()
        most = 2 * common.data > np.minimum(sizes[common.row], self._sizes[common.col])
        return common.row[most], common.col[most], common.data[most]

    def _matrix(self, items: Items, columns: np.ndarray, chosen: np.ndarray) -> sparse.csr_array:
        """[authors, this corpus's items]: 1 for each chosen key."""
        entries = np.ones(chosen.sum(), np.int32), (items.owners[chosen], columns[chosen])
        return sparse.csr_array(entries, (len(items.sizes), len(self._keys)))


def find_main_accounts(indexes: Sequence[ItemIndex], has_text: np.ndarray) -> np.ndarray:
    """The row of each author's main account. Among duplicate accounts, that is the first one with text, if any."""
    exact = np.concatenate([index.exact_duplicates() for index in indexes])
    links = sparse.coo_array((np.ones(len(exact)), tuple(exact.T)), (len(has_text),) * 2)
    components = connected_components(links, directed=False)[1]
    near = components[np.concatenate([index.near_duplicates() for index in indexes])]
    components = _merged(np.bincount(components), near[near[:, 0] != near[:, 1]])[components]
    order = np.argsort(~has_text, kind="stable")
    names, firsts = np.unique(components[order], return_index=True)
    return order[firsts][np.searchsorted(names, components)]


def _merged(sizes: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Union-find with a size limit: pairs are joined in order, so a long chain is cut at its weakest links."""
    merged, members = np.arange(len(sizes)), {component: [component] for component in np.unique(pairs).tolist()}
    for pair in pairs:
        kept, joining = merged[pair].tolist()
        if kept != joining and sizes[kept] + sizes[joining] <= _MOST_ACCOUNTS:
            merged[members[joining]] = kept
            members[kept] += members.pop(joining)
            sizes[kept] += sizes[joining]
    return merged


def _keys_of(items: Iterable[str]) -> np.ndarray:
    return string_keys(pa.array([item.encode(errors="replace") for item in items], pa.large_binary()))
