"""The compiled loops that count n-grams. `ids` are documents' symbols, and `symbol_keys` each symbol's key."""

import numpy as np
from numba import njit

from gp_models.core.keys import extend_key, find_slot, table_of


@njit(cache=True, nogil=True)
def _ngram_keys(ids: np.ndarray, symbol_keys: np.ndarray, shortest: int, longest: int) -> np.ndarray:
    """[lengths, places]: the key of the n-gram that starts at each place of one document. A row's end is unused."""
    symbols, keys = np.empty(len(ids), np.uint64), np.empty((longest - shortest + 1, len(ids)), np.uint64)
    for place in range(len(ids)):
        symbols[place] = symbol_keys[np.uint32(ids[place])]
    prefixes = np.zeros(len(ids), np.uint64)
    for length in range(1, longest + 1):
        last_symbols, extended = symbols[length - 1 :], keys[max(0, length - shortest)]
        for place in range(len(last_symbols)):
            prefixes[place] = extended[place] = extend_key(prefixes[place], last_symbols[place])
    return keys


@njit(cache=True, nogil=True)
def _count_document(ids: np.ndarray, symbol_keys: np.ndarray, shortest: int, longest: int) -> tuple:
    """One document's distinct n-grams. Its table is small enough to stay in the processor's cache."""
    by_length = _ngram_keys(ids, symbol_keys, shortest, longest)
    keys, counts = np.empty(by_length.size, np.uint64), np.zeros(by_length.size, np.int32)
    places, lengths = np.empty(by_length.size, np.int64), np.empty(by_length.size, np.uint8)
    table = table_of(keys[:0], by_length.size)
    size = 0
    for length in range(shortest, longest + 1):
        for place in range(len(ids) - length + 1):
            key = by_length[length - shortest, place]
            slot = find_slot(table, keys, key)
            if table[slot] < 0:
                table[slot], keys[size], places[size], lengths[size] = size, key, place, length
                size += 1
            counts[table[slot]] += 1
    return keys[:size], counts[:size], places[:size], lengths[:size]


@njit(cache=True, nogil=True)
def count_all(
    ids: np.ndarray, starts: np.ndarray, ends: np.ndarray, symbol_keys: np.ndarray, shortest: int, longest: int
) -> tuple:
    """Sparse rows of counts, and each column's key, with a place and length at which it occurs."""
    # Sized for the worst case. Pages that are never written take no memory.
    most = (ends - starts).sum() * (longest - shortest + 1)
    counts, columns = np.empty(most, np.int32), np.empty(most, np.int32)
    keys, places, lengths = np.empty(most, np.uint64), np.empty(most, np.int64), np.empty(most, np.uint8)
    bounds = np.zeros(len(starts) + 1, np.int64)
    table = table_of(keys[:0], 0)
    distinct = 0
    for document, start in enumerate(starts):
        found_keys, found_counts, found_places, found_lengths = _count_document(
            ids[start : ends[document]], symbol_keys, shortest, longest
        )
        if 2 * (distinct + len(found_keys)) > len(table):
            table = table_of(keys[:distinct], 2 * (distinct + len(found_keys)))
        for index, key in enumerate(found_keys):
            slot = find_slot(table, keys, key)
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
def count_known(
    ids: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    symbol_keys: np.ndarray,
    shortest: int,
    longest: int,
    keys: np.ndarray,
    table: np.ndarray,
) -> tuple:
    """Sparse rows of the counts of these keys alone. `table` is their hash table."""
    most = (ends - starts).sum() * (longest - shortest + 1)
    counts, columns = np.empty(most, np.float32), np.empty(most, np.int32)
    bounds, size = np.zeros(len(starts) + 1, np.int64), 0
    # By column plus one. The first is for unknown n-grams, and is never 0, so that they never count as new.
    tally = np.zeros(len(keys) + 1, np.int32)
    for document, start in enumerate(starts):
        by_length, tally[0] = _ngram_keys(ids[start : ends[document]], symbol_keys, shortest, longest), 1
        found = np.empty(by_length.shape[1], np.int32)
        for length in range(shortest, longest + 1):
            # Two loops, since the processor can overlap the look-ups only if none waits for a tally.
            for place in range(len(found) - length + 1):
                found[place] = table[find_slot(table, keys, by_length[length - shortest, place])]
            for place in range(len(found) - length + 1):
                columns[size], index = found[place], np.uint32(found[place] + 1)
                size += tally[index] == 0
                tally[index] += 1
        for entry in range(bounds[document], size):
            index = np.uint32(columns[entry] + 1)
            counts[entry], tally[index] = tally[index], 0
        bounds[document + 1] = size
    return counts[:size], columns[:size], bounds


@njit(cache=True, nogil=True)
def column_sums(
    counts: np.ndarray | None, columns: np.ndarray, starts: np.ndarray, ends: np.ndarray, size: int
) -> np.ndarray:
    """Without `counts`, the number of rows that have each column."""
    sums = np.zeros(size, np.int64)
    for row in range(len(starts)):
        for entry in range(np.uint64(starts[row]), np.uint64(ends[row])):
            sums[np.uint32(columns[entry])] += 1 if counts is None else counts[entry]
    return sums


@njit(cache=True, nogil=True)
def pick_columns(
    counts: np.ndarray, columns: np.ndarray, starts: np.ndarray, ends: np.ndarray, new: np.ndarray
) -> tuple:
    """Sparse rows with column `c` moved to `new[c]`, and dropped where that is negative."""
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
