"""The terms that enough authors use, over all shards.

Most terms occur once. So each shard's document frequencies are split by range of key, and each range is summed apart.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import pyarrow as pa

from gp_models.system.files import batched

# A term of one author's teaches nothing about others, and a saved model should not reveal it.
FEWEST_AUTHORS = 2


class TermSource(Protocol):
    """Documents' terms of one kind, such as word pairs. Its columns are in the order of their `keys`."""

    @property
    def keys(self) -> np.ndarray: ...

    def __len__(self) -> int: ...

    def document_frequencies(self) -> np.ndarray: ...

    def terms(self, columns: np.ndarray) -> pa.Array: ...


@dataclass(frozen=True)
class Frequencies:
    """How many authors use each of these sorted keys. Only those that are `is_spelled` have one of the `spellings`."""

    keys: np.ndarray
    authors: np.ndarray
    is_spelled: np.ndarray
    spellings: pa.Array

    @classmethod
    def by_range(cls, source: TermSource, ranges: int, fewest_to_spell: int) -> list[Self]:
        authors = source.document_frequencies().astype(np.int32)
        bounds = np.searchsorted(
            source.keys, np.array([2**64 * part // ranges for part in range(1, ranges)], np.uint64)
        )
        parts = []
        for start, stop in zip([0, *bounds], [*bounds, len(authors)], strict=True):
            is_spelled = authors[start:stop] >= fewest_to_spell
            spellings = source.terms(start + np.flatnonzero(is_spelled))
            parts.append(cls(source.keys[start:stop], authors[start:stop], is_spelled, spellings))
        return parts

    @classmethod
    def summed(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        keys = np.concatenate([part.keys for part in parts])
        # A stable sort merges the sorted runs.
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.append(True, keys[order][1:] != keys[order][:-1])[: len(keys)])
        authors = np.add.reduceat(np.concatenate([part.authors for part in parts])[order], starts, dtype=np.int32)
        is_spelled = np.concatenate([part.is_spelled for part in parts])
        places = np.maximum.reduceat(np.where(is_spelled, np.cumsum(is_spelled) - 1, -1)[order], starts)
        spellings = pa.concat_arrays([part.spellings for part in parts]).take(places[places >= 0])
        return cls(keys[order[starts]], authors, places >= 0, spellings)


@dataclass(frozen=True)
class CommonTerms:
    """Every term that at least `fewest` authors use, in the order of their keys.

    Those authors include held-out ones. So a head keeps a term only if `fewest` of its own training authors use it.
    `uses` is the sum of their document frequencies.
    """

    keys: np.ndarray
    spellings: pa.Array
    fewest: int
    uses: int

    @classmethod
    def in_range(cls, loaders: Sequence[Callable[[], Frequencies]], fewest: int) -> Self:
        """`loaders` give each shard's part of one range of keys."""
        total: list[Frequencies] = []
        for batch in batched(loaders, 16):
            total = [Frequencies.summed([*total, *(load() for load in batch)])]
        is_common = total[0].authors >= fewest
        spellings = total[0].spellings.filter(is_common[total[0].is_spelled])
        return cls(total[0].keys[is_common], spellings, fewest, int(total[0].authors[is_common].sum()))

    @classmethod
    def of(cls, source: TermSource) -> Self:
        """Of a single shard."""
        return cls.in_range([lambda: Frequencies.by_range(source, 1, FEWEST_AUTHORS)[0]], FEWEST_AUTHORS)

    @classmethod
    def joined(cls, ranges: Sequence[Self]) -> Self:
        spellings = pa.concat_arrays([part.spellings for part in ranges])
        keys, uses = np.concatenate([part.keys for part in ranges]), sum(part.uses for part in ranges)
        return cls(keys, spellings, ranges[0].fewest, uses)
