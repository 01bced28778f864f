"""64-bit keys for terms, so that a model finds its terms in any corpus without comparing strings.

Saved models hold these keys: changing the hash needs a new model format.
"""

import numpy as np
import pyarrow as pa
from numba import njit

from gp_models.system.caches import redirect_read_only_caches

# numba fails on import of our compiled functions if it has nowhere to cache them.
redirect_read_only_caches()


@njit(cache=True, inline="always")
def extend_key(key: np.uint64, value: np.uint64) -> np.uint64:
    """The key of a sequence after one more item (the SplitMix64 finaliser)."""
    key = (key ^ value) + np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@njit(cache=True, nogil=True)
def _hash_slices(data: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(bounds) - 1, np.uint64)
    for row in range(len(keys)):
        for byte in data[bounds[row] : bounds[row + 1]]:
            keys[row] = extend_key(keys[row], np.uint64(byte))
    return keys


def string_keys(strings: pa.LargeStringArray) -> np.ndarray:
    _, bounds, data = strings.buffers()
    offsets = np.frombuffer(bounds, np.int64)[strings.offset :][: len(strings) + 1]
    return _hash_slices(np.frombuffer(data, np.uint8), offsets)


def positions_in(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Where each key stands in the sorted array `known`, or -1."""
    if not len(known):
        return np.full(len(keys), -1, np.int32)
    found = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[found] == keys, found, -1).astype(np.int32)


@njit(cache=True, nogil=True)
def sorted_positions_in(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """`positions_in` for keys that are sorted too, by one walk through both."""
    found = np.full(len(keys), -1, np.int32)
    at_known = at_keys = 0
    while at_known < len(known) and at_keys < len(keys):
        known_key, key = known[at_known], keys[at_keys]
        found[at_keys] = at_known if known_key == key else -1
        at_known += known_key <= key
        at_keys += known_key >= key
    return found


@njit(cache=True, inline="always")
def find_slot(table: np.ndarray, keys: np.ndarray, key: np.uint64) -> np.uint64:
    """Open addressing: the slot of `table` that points at `key` in `keys`, or the empty one for it."""
    mask = np.uint64(len(table) - 1)
    slot = key & mask
    while table[slot] >= 0 and keys[np.uint32(table[slot])] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@njit(cache=True, nogil=True)
def table_of(keys: np.ndarray, capacity: int) -> np.ndarray:
    """A hash table for `find_slot`, with room for this many keys."""
    table = np.full(2 ** int(np.ceil(np.log2(2 * capacity + 2))), -1, np.int32)
    for index, key in enumerate(keys):
        table[find_slot(table, keys, key)] = index
    return table
