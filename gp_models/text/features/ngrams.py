"""Counting n-grams of characters or tokens. Every model's n-grams come from here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit
from scipy import sparse

from gp_models.core.settings import parse_feature_type
from gp_models.system.cores import map_on_cores
from gp_models.text.features.keys import extend_key, positions_in, string_keys
from gp_models.text.features.sequences import Sequences


@dataclass(frozen=True)
class NgramCounts:
    """Documents by n-grams, like a sparse matrix whose rows are picked without copying.

    Document `d` has the entries `starts[d]:ends[d]` of `counts` and `columns`. Columns are sorted by key, and
    each knows one place in `source` where it occurs.
    """

    counts: np.ndarray
    columns: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    keys: np.ndarray
    source: Sequences
    places: np.ndarray
    lengths: np.ndarray
    name: str

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, starts=self.starts[rows], ends=self.ends[rows])

    def document_frequencies(self) -> np.ndarray:
        return _column_sums(None, self.columns, self.starts, self.ends, len(self.keys))

    def total_counts(self) -> np.ndarray:
        return _column_sums(self.counts, self.columns, self.starts, self.ends, len(self.keys))

    def terms(self, columns: np.ndarray) -> pa.Array:
        """The n-grams' strings, which are only ever built for the columns that a model keeps."""
        lengths = self.lengths[columns].astype(np.int64)
        bounds = np.concatenate([[0], np.cumsum(lengths)])
        positions = np.repeat(self.places[columns] - bounds[:-1], lengths) + np.arange(bounds[-1])
        parts = pa.LargeListArray.from_arrays(bounds, self.source.symbols.take(self.source.ids[positions]))
        return pc.binary_join(parts, pa.scalar(" " if self.name.startswith("token") else "", pa.large_string()))

    def select(self, keys: np.ndarray) -> sparse.csr_array:
        """The counts of the n-grams with these sorted keys, one column each."""
        new = positions_in(keys, self.keys)
        counts, columns, bounds = _renumber_columns(self.counts, self.columns, self.starts, self.ends, new)
        # scipy widens all indices to the type of the bounds.
        bounds = bounds.astype(sparse.get_index_dtype(maxval=len(counts)))
        return sparse.csr_array((counts, columns, bounds), shape=(len(self), len(keys)))

    def to_arrow(self) -> pa.StructArray:
        """Of counts as they were extracted. Keys replace the columns, so that other batches' rows can follow.

        `spellings` has the key, start and length of each n-gram whose known place is in this row's `symbols`.
        """
        bounds, by_place = np.append(0, self.ends), np.argsort(self.places, kind="stable")
        rows = np.searchsorted(self.source.ends, self.places[by_place], side="right")
        spellings = [self.keys[by_place], self.places[by_place] - self.source.starts[rows], self.lengths[by_place]]
        columns = {
            "keys": pa.LargeListArray.from_arrays(bounds, self.keys[self.columns]),
            "counts": pa.LargeListArray.from_arrays(bounds, self.counts),
            "symbols": self.source.to_arrow(),
            "spellings": pa.LargeListArray.from_arrays(
                np.searchsorted(rows, np.arange(len(bounds))),
                pa.StructArray.from_arrays(spellings, ["key", "start", "length"]),
            ),
        }
        return pa.StructArray.from_arrays(columns.values(), list(columns))

    @classmethod
    def from_arrow(cls, rows: pa.StructArray, name: str) -> Self:
        used_keys, counts, symbols, spellings = rows.flatten()
        source, bounds = Sequences.from_arrow(symbols), counts.offsets.to_numpy()
        spelled_keys, starts, lengths = (field.to_numpy() for field in spellings.flatten().flatten())
        keys, first = np.unique(spelled_keys, return_index=True)
        places = source.starts[spellings.value_parent_indices().to_numpy()] + starts
        entries = counts.flatten().to_numpy(), positions_in(keys, used_keys.flatten().to_numpy())
        return cls(*entries, bounds[:-1], bounds[1:], keys, source, places[first], lengths[first], name)


@dataclass(frozen=True)
class NgramBlocks:
    """The counts of each feature type in a setting such as `token:1+char:3-4`."""

    blocks: tuple[NgramCounts, ...]

    @classmethod
    def count(cls, features: str, chars: Callable[[], Sequences], tokens: Callable[[], Sequences]) -> Self:
        """Only the units that some type asks for are split."""
        types = {name: parse_feature_type(name) for name in features.split("+")}
        splitters = {"char": chars, "lower": chars, "token": tokens}
        wanted = list(dict.fromkeys(splitters[unit] for unit, _, _ in types.values()))
        split = dict(zip(wanted, map_on_cores(lambda splitter: splitter(), wanted), strict=True))

        def count(name: str) -> NgramCounts:
            unit, shortest, longest = types[name]
            sequences = split[splitters[unit]]
            if unit == "lower":
                # Counting goes by the symbols' keys alone, so the text itself needs no copy.
                symbols = pc.utf8_lower(sequences.symbols)
                sequences = replace(sequences, symbols=symbols, keys=string_keys(symbols))
            return count_ngrams(sequences, shortest, longest, name)

        # The last types are as a rule the largest, so they start first.
        return cls(tuple(map_on_cores(count, features.split("+")[::-1])[::-1]))

    def __len__(self) -> int:
        return len(self.blocks[0])

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, blocks=tuple(block[rows] for block in self.blocks))

    def to_arrow(self) -> pa.Table:
        return pa.table([block.to_arrow() for block in self.blocks], [block.name for block in self.blocks])

    @classmethod
    def from_arrow(cls, table: pa.Table) -> Self:
        return cls(tuple(NgramCounts.from_arrow(table[name].combine_chunks(), name) for name in table.column_names))


def count_ngrams(sequences: Sequences, shortest: int, longest: int, name: str) -> NgramCounts:
    counts, columns, bounds, keys, places, lengths = _count(
        sequences.ids, sequences.starts, sequences.ends, sequences.keys, shortest, longest
    )
    order = np.argsort(keys)
    rank = np.empty(len(keys), np.int32)
    rank[order] = np.arange(len(keys), dtype=np.int32)
    _replace_in_place(columns, rank)
    entries = counts, columns, bounds[:-1], bounds[1:]
    return NgramCounts(*entries, keys[order], sequences, places[order], lengths[order], name)


def column_document_counts(matrix: sparse.csr_array, rows: np.ndarray | slice) -> np.ndarray:
    """How many of these rows hold each column."""
    bounds = matrix.indptr.astype(np.int64)
    starts, ends = (np.ascontiguousarray(ends[rows]) for ends in (bounds[:-1], bounds[1:]))
    return _column_sums(None, matrix.indices, starts, ends, matrix.shape[1])


@njit(cache=True, nogil=True)
def _replace_in_place(columns: np.ndarray, new: np.ndarray) -> None:
    for entry in range(len(columns)):
        columns[entry] = new[np.uint32(columns[entry])]


@njit(cache=True, inline="always")
def _find_slot(table: np.ndarray, keys: np.ndarray, key: np.uint64) -> np.uint64:
    """Open addressing: the slot of `table` that points at `key` in `keys`, or the empty one for it."""
    mask = np.uint64(len(table) - 1)
    slot = key & mask
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@njit(cache=True, nogil=True)
def _table_of(keys: np.ndarray, capacity: int) -> np.ndarray:
    table = np.full(2 ** int(np.ceil(np.log2(2 * capacity + 2))), -1, np.int32)
    for index, key in enumerate(keys):
        table[_find_slot(table, keys, key)] = index
    return table


@njit(cache=True, nogil=True)
def _count_document(ids: np.ndarray, symbol_keys: np.ndarray, shortest: int, longest: int) -> tuple:
    """One document's distinct n-grams. Its table is small enough to stay in the processor's cache."""
    most = len(ids) * (longest - shortest + 1)
    keys, counts = np.empty(most, np.uint64), np.zeros(most, np.float32)
    places, lengths = np.empty(most, np.int64), np.empty(most, np.uint8)
    table = _table_of(keys[:0], most)
    prefix_keys = np.zeros(len(ids), np.uint64)
    size = 0
    for length in range(1, longest + 1):
        for place in range(len(ids) - length + 1):
            prefix_keys[place] = extend_key(prefix_keys[place], symbol_keys[ids[place + length - 1]])
        for place in range(len(ids) - length + 1 if length >= shortest else 0):
            slot = _find_slot(table, keys, prefix_keys[place])
            if table[slot] < 0:
                table[slot], keys[size], places[size], lengths[size] = size, prefix_keys[place], place, length
                size += 1
            counts[table[slot]] += 1
    return keys[:size], counts[:size], places[:size], lengths[:size]


@njit(cache=True, nogil=True)
def _count(
    ids: np.ndarray, starts: np.ndarray, ends: np.ndarray, symbol_keys: np.ndarray, shortest: int, longest: int
) -> tuple:
    # Sized for the worst case. Pages that are never written take no memory.
    most = (ends - starts).sum() * (longest - shortest + 1)
    counts, columns = np.empty(most, np.float32), np.empty(most, np.int32)
    keys, places, lengths = np.empty(most, np.uint64), np.empty(most, np.int64), np.empty(most, np.uint8)
    bounds = np.zeros(len(starts) + 1, np.int64)
    table = _table_of(keys[:0], 0)
    distinct = 0
    for document, start in enumerate(starts):
        found_keys, found_counts, found_places, found_lengths = _count_document(
            ids[start : ends[document]], symbol_keys, shortest, longest
        )
        if 2 * (distinct + len(found_keys)) > len(table):
            table = _table_of(keys[:distinct], 2 * (distinct + len(found_keys)))
        for index, key in enumerate(found_keys):
            slot = _find_slot(table, keys, key)
            if table[slot] < 0:
                table[slot], keys[distinct] = distinct, key
                places[distinct], lengths[distinct] = start + found_places[index], found_lengths[index]
                distinct += 1
            columns[bounds[document] + index] = table[slot]
            counts[bounds[document] + index] = found_counts[index]
        bounds[document + 1] = bounds[document] + len(found_keys)
    size = bounds[-1]
    return counts[:size], columns[:size], bounds, keys[:distinct], places[:distinct], lengths[:distinct]


@njit(cache=True, nogil=True)
def _column_sums(
    counts: np.ndarray | None, columns: np.ndarray, starts: np.ndarray, ends: np.ndarray, size: int
) -> np.ndarray:
    sums = np.zeros(size, np.int32)
    for row in range(len(starts)):
        for entry in range(np.uint64(starts[row]), np.uint64(ends[row])):
            sums[np.uint32(columns[entry])] += 1 if counts is None else int(counts[entry])
    return sums


@njit(cache=True, nogil=True)
def _renumber_columns(
    counts: np.ndarray, columns: np.ndarray, starts: np.ndarray, ends: np.ndarray, new: np.ndarray
) -> tuple:
    most = (ends - starts).sum()
    kept_counts, kept_columns = np.empty(most, np.float32), np.empty(most, np.int32)
    bounds, size = np.zeros(len(starts) + 1, np.int64), 0
    for row in range(len(starts)):
        for entry in range(np.uint64(starts[row]), np.uint64(ends[row])):
            column = new[np.uint32(columns[entry])]
            kept_counts[size], kept_columns[size] = counts[entry], column
            size += column >= 0
        bounds[row + 1] = size
    return kept_counts[:size], kept_columns[:size], bounds
