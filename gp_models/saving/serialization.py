"""A fitted head or second level <-> safetensors bytes. Only data is written, so loading runs no code from the file."""

import json
from dataclasses import fields
from typing import Any

import numpy as np
import pyarrow as pa
from safetensors.numpy import load, save
from scipy import sparse

from gp_models.core.ridge import Ridge
from gp_models.estimates.likeness import WordProfile
from gp_models.estimates.reference import Reference
from gp_models.language_model import SecondLevel
from gp_models.stacking.calibration import Calibration
from gp_models.stacking.learned_fusion import LearnedFusion, PhotoStack
from gp_models.text.features.vocabulary import Vocabulary

_OUTLINE = "outline"
# The only classes that a file can name. Their names and fields are part of the format.
_PARTS = {
    f"${part.__name__.lower()}": part
    for part in (Vocabulary, Ridge, Calibration, PhotoStack, LearnedFusion, Reference, WordProfile, SecondLevel)
}


def _learned_state(estimator: Any) -> dict[str, Any]:
    """By scikit-learn's convention, the attributes that end in an underscore."""
    return {name: value for name, value in vars(estimator).items() if name.endswith("_")}


def _restored(estimator: Any, state: dict[str, Any]) -> Any:
    vars(estimator).update(state)
    return estimator


def dump_head(head: Any) -> bytes:
    return dump(_learned_state(head))


def load_head(unfitted: Any, content: bytes) -> Any:
    return _restored(unfitted, parse(content, unfitted))


def dump(root: Any) -> bytes:
    arrays: dict[str, np.ndarray] = {}

    def keep(array: np.ndarray) -> str:
        arrays[name := str(len(arrays))] = np.ascontiguousarray(array)
        return name

    def encode(value: Any) -> Any:
        if (name := f"${type(value).__name__.lower()}") in _PARTS:
            return {name: {field.name: getattr(value, field.name) for field in fields(value)}}
        if hasattr(value, "get_params"):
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

    outline = json.dumps(root, default=encode).encode()
    return save({**arrays, _OUTLINE: np.frombuffer(outline, np.uint8)})


def parse(content: bytes, head: Any = None) -> Any:
    """`head` makes the classifier whose state the file may hold."""
    arrays = load(content)

    def decode(node: dict[str, Any]) -> Any:
        if (name := next(iter(node), "")) in _PARTS:
            return _PARTS[name](**node[name])
        match node:
            case {"$classifier": state}:
                return _restored(head.new_classifier(), state)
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

    return json.loads(arrays[_OUTLINE].tobytes(), object_hook=decode)
