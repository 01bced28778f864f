"""N-grams of characters or tokens. Every model's n-grams come from here.

Training counts them all, once. Prediction counts only a model's own terms, and looks them up as it goes.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from gp_models.core.keys import sorted_positions_in, string_keys, table_of
from gp_models.core.settings import parse_feature_type
from gp_models.system.cores import map_on_cores
from gp_models.text.features.counting import column_sums, count_all, count_known, pick_columns
from gp_models.text.features.sequences import Sequences, renumbered


@dataclass(frozen=True)
class TermKeys:
    """Terms by their sorted keys."""

    keys: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def table(self) -> np.ndarray:
        # Roomy, since most look-ups should end at their first slot.
        return table_of(self.keys, 2 * len(self.keys))


class Ngrams(ABC):
    """Documents' n-grams of one type, such as `token:2`."""

    name: str

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, rows: np.ndarray) -> Self: ...

    @abstractmethod
    def counted(self) -> "NgramCounts": ...

    @abstractmethod
    def _entries(self, terms: TermKeys) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...

    def select(self, terms: TermKeys) -> sparse.csr_array:
        """The counts of these terms, one column each."""
        counts, columns, bounds = self._entries(terms)
        # scipy widens all indices to the type of the bounds.
        bounds = bounds.astype(sparse.get_index_dtype(maxval=len(counts)))
        return sparse.csr_array((counts, columns, bounds), shape=(len(self), len(terms)))


@dataclass(frozen=True)
class UncountedNgrams(Ngrams):
    source: Sequences
    shortest: int
    longest: int
    name: str

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, source=self.source[rows])

    def counted(self) -> "NgramCounts":
        counts, columns, bounds, keys, places, lengths = count_all(*self._arguments)
        order = np.argsort(keys)
        rank = np.empty(len(keys), np.int32)
        rank[order] = np.arange(len(keys), dtype=np.int32)
        if counts.max(initial=0) <= np.iinfo(np.uint16).max:
            counts = counts.astype(np.uint16)
        occurrences = Occurrences(self.source, places[order], lengths[order])
        entries = counts, renumbered(columns, rank), bounds[:-1], bounds[1:]
        return NgramCounts(*entries, keys[order], occurrences, self.name)

    def _entries(self, terms: TermKeys) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return count_known(*self._arguments, terms.keys, terms.table)

    @property
    def _arguments(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int, int]:
        return self.source.ids, self.source.starts, self.source.ends, self.source.keys, self.shortest, self.longest


@dataclass(frozen=True)
class Occurrences:
    """For each n-gram, one place in `source` where it occurs, and its length."""

    source: Sequences
    places: np.ndarray
    lengths: np.ndarray


@dataclass(frozen=True)
class NgramCounts(Ngrams):
    """Documents by n-grams, like a sparse matrix whose rows are picked without copying.

    Document `d` has the entries `starts[d]:ends[d]` of `counts` and `columns`. Columns are sorted by key. A shard has
    no `occurrences`, since the common terms of all shards are spelled once.
    """

    counts: np.ndarray
    columns: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    keys: np.ndarray
    occurrences: Occurrences | None
    name: str

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, starts=self.starts[rows], ends=self.ends[rows])

    def counted(self) -> Self:
        return self

    def document_frequencies(self) -> np.ndarray:
        return column_sums(None, self.columns, self.starts, self.ends, len(self.keys))

    def total_counts(self) -> np.ndarray:
        return column_sums(self.counts, self.columns, self.starts, self.ends, len(self.keys))

    def terms(self, columns: np.ndarray) -> pa.Array:
        """The n-grams' strings, which are built only for the columns that are asked for."""
        assert self.occurrences, "A shard's terms are spelled by `Shards.common_terms`."
        source, lengths = self.occurrences.source, self.occurrences.lengths[columns].astype(np.int64)
        bounds = np.concatenate([[0], np.cumsum(lengths)])
        positions = np.repeat(self.occurrences.places[columns] - bounds[:-1], lengths) + np.arange(bounds[-1])
        parts = pa.LargeListArray.from_arrays(bounds, source.symbols.take(source.ids[positions]))
        return pc.binary_join(parts, pa.scalar(" " if self.name.startswith("token") else "", pa.large_string()))

    def _entries(self, terms: TermKeys) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        new_columns = sorted_positions_in(terms.keys, self.keys)
        return pick_columns(self.counts, self.columns, self.starts, self.ends, new_columns)


@dataclass(frozen=True)
class NgramBlocks:
    """The n-grams of each feature type in a setting such as `token:1+char:3-4`."""

    blocks: tuple[Ngrams, ...]

    @classmethod
    def of(cls, features: str, chars: Callable[[], Sequences], tokens: Callable[[], Sequences]) -> Self:
        """Only the units that some type asks for are split."""
        types = [(name, *parse_feature_type(name)) for name in features.split("+")]
        splitters = {"char": chars, "lower": chars, "token": tokens}
        wanted = list(dict.fromkeys(splitters[unit] for _, unit, _, _ in types))
        split = dict(zip(wanted, map_on_cores(lambda splitter: splitter(), wanted), strict=True))
        blocks = []
        for name, unit, shortest, longest in types:
            sequences = split[splitters[unit]]
            if unit == "lower":
                # Counting goes by the symbols' keys alone, so the text itself needs no copy.
                symbols = pc.utf8_lower(sequences.symbols)
                sequences = replace(sequences, symbols=symbols, keys=string_keys(symbols))
            blocks.append(UncountedNgrams(sequences, shortest, longest, name))
        return cls(tuple(blocks))

    def __len__(self) -> int:
        return len(self.blocks[0])

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, blocks=tuple(block[rows] for block in self.blocks))

    def block(self, name: str) -> Ngrams:
        return next(block for block in self.blocks if block.name == name)

    def counted(self) -> Self:
        # The last types are as a rule the largest, so they start first.
        return replace(self, blocks=tuple(map_on_cores(lambda block: block.counted(), self.blocks[::-1])[::-1]))

    def term_sources(self) -> dict[str, NgramCounts]:
        return {block.name: block.counted() for block in self.blocks}

    def as_shard(self) -> Self:
        return replace(self, blocks=tuple(replace(block.counted(), occurrences=None) for block in self.blocks))
