"""A fitted head <-> safetensors bytes. Only data is written, so loading runs no code from the file."""

import json
from typing import Any

import numpy as np
import pyarrow as pa
from safetensors.numpy import load, save
from scipy import sparse
from sklearn.base import BaseEstimator

from gp_models.text.vocabulary import Vocabulary

_OUTLINE = "outline"


def _learned_state(estimator: Any) -> dict[str, Any]:
    """By scikit-learn's convention, the attributes that end in an underscore."""
    return {name: value for name, value in vars(estimator).items() if name.endswith("_")}


def _restored(estimator: Any, state: dict[str, Any]) -> Any:
    vars(estimator).update(state)
    return estimator


def dump_head(head: Any) -> bytes:
    arrays: dict[str, np.ndarray] = {}

    def keep(array: np.ndarray) -> str:
        arrays[name := str(len(arrays))] = np.ascontiguousarray(array)
        return name

    def encode(value: Any) -> Any:
        if isinstance(value, Vocabulary):
            return {"$vocabulary": vars(value)}
        if isinstance(value, BaseEstimator):
            return {"$classifier": _learned_state(value)}
        if isinstance(value, sparse.csr_array):
            return {"$rows": [value.data, value.indices, value.indptr, value.shape]}
        if isinstance(value, pa.Array):
            strings = pa.concat_arrays([value.cast(pa.large_string())])
            _, bounds, data = strings.buffers()
            offsets = np.frombuffer(bounds, np.int64)[: len(strings) + 1]
            return {"$strings": [offsets, np.frombuffer(data, np.uint8)[: offsets[-1]]]}
        if isinstance(value, np.ndarray):
            return {"$labels": value.tolist()} if value.dtype.kind in "UO" else {"$array": keep(value)}
        return value.item()

    outline = json.dumps(_learned_state(head), default=encode).encode()
    return save({**arrays, _OUTLINE: np.frombuffer(outline, np.uint8)})


def load_head(unfitted: Any, content: bytes) -> Any:
    arrays = load(content)

    def decode(node: dict[str, Any]) -> Any:
        match node:
            case {"$vocabulary": parts}:
                return Vocabulary(**parts)
            case {"$classifier": state}:
                return _restored(unfitted.new_classifier(), state)
            case {"$rows": [data, columns, bounds, shape]}:
                rows = sparse.csr_array((data, columns, bounds), shape=tuple(shape))
                rows.check_format()
                return rows
            case {"$strings": [bounds, data]}:
                strings = pa.LargeStringArray.from_buffers(len(bounds) - 1, *map(pa.py_buffer, (bounds, data)))
                strings.validate(full=True)
                return strings
            case {"$labels": labels}:
                return np.array(labels)
            case {"$array": name}:
                return arrays[name]
        return node

    return _restored(unfitted, json.loads(arrays[_OUTLINE].tobytes(), object_hook=decode))
