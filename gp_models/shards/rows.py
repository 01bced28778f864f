"""A row per author, in shards of which only one at a time needs to be in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from gp_models.shards.terms import CommonTerms
from gp_models.shards.workspace import Held


class Rows(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, rows: np.ndarray) -> Self: ...


R = TypeVar("R", bound=Rows)
Converted = TypeVar("Converted", bound=Rows)


@dataclass(frozen=True)
class Shards(Generic[R]):
    """Row `r` is at `places[r]` in the shard that `loaders[shard_numbers[r]]` gives.

    `common_terms` are by their kind, and `extras` is whatever else the extractor made for all shards together.
    """

    loaders: Sequence[Callable[[], R]]
    shard_numbers: np.ndarray
    places: np.ndarray
    common_terms: Mapping[str, CommonTerms] = field(default_factory=dict)
    extras: Any = None

    @classmethod
    def of(cls, rows: R) -> Self:
        """One shard, in memory."""
        return cls([Held(rows)], np.zeros(len(rows), np.int32), np.arange(len(rows)))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, shard_numbers=self.shard_numbers[rows], places=self.places[rows])

    def __iter__(self) -> Iterator[tuple[np.ndarray, R]]:
        """Each shard's rows, and what they hold."""
        return ((rows, self.load(rows)) for rows in self.rows_by_shard())

    def rows_by_shard(self) -> list[np.ndarray]:
        order = np.argsort(self.shard_numbers, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.shard_numbers[order])) + 1)

    def load(self, rows: np.ndarray) -> R:
        """Rows of one shard."""
        return self.loaders[self.shard_numbers[rows[0]] if len(rows) else 0]()[self.places[rows]]

    def whole(self) -> R:
        """For rows that all lie in one shard."""
        ((_, rows),) = self
        return rows

    def gather(self, function: Callable[[R], np.ndarray]) -> np.ndarray:
        """The results of a function that gives one per row, in the order of the rows."""
        rows, results = zip(*((rows, function(held)) for rows, held in self), strict=True)
        return np.concatenate(results)[np.argsort(np.concatenate(rows))]

    def converted(self, function: Callable[[R], Converted]) -> "Shards[Converted]":
        """The same rows in another form. A shard is converted when it is loaded, and the last one is kept."""
        by_shard = self.rows_by_shard()
        convert = lru_cache(1)(lambda number: function(self.load(by_shard[number])))
        return Shards([partial(convert, number) for number in range(len(by_shard))], *places_of(by_shard))


def places_of(rows_by_shard: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's shard, and its place in it."""
    order = np.argsort(np.concatenate(rows_by_shard))
    numbers = np.repeat(np.arange(len(rows_by_shard), dtype=np.int32), list(map(len, rows_by_shard)))
    return numbers[order], np.concatenate([np.arange(len(rows)) for rows in rows_by_shard])[order]
