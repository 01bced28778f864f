"""Fitted heads and stacks <-> safetensors bytes. Only data is written, so loading runs no code from the file."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pyarrow as pa
from safetensors.numpy import load, save
from scipy import sparse

from gp_models.core.ridge import Ridge
from gp_models.estimates.likeness import WordProfile
from gp_models.estimates.reference import Reference
from gp_models.estimates.training_summary import TrainingSummary
from gp_models.stacking.calibration import Calibration
from gp_models.stacking.fusion import LearnedFusion
from gp_models.stacking.stack import Stack
from gp_models.text.features.vocabulary import Vocabulary

_OUTLINE = "outline"
_LEAST_COMPRESSED_BYTES = 50_000
# The only classes that a file can name. These tags and stored names, in the order of each class's fields, are the
# format. So a class or a field can be renamed freely, while a new field needs a new format.
_TAGS: dict[str, tuple[type, list[str]]] = {
    "$vocabulary": (Vocabulary, ["keys", "terms", "idf"]),
    "$ridge": (Ridge, ["weights", "intercepts"]),
    "$calibration": (Calibration, ["weights", "intercept", "base", "knots", "slopes", "offsets"]),
    "$fusion": (LearnedFusion, ["alone", "with_text"]),
    "$stack": (Stack, ["classes", "prior", "scripts", "calibration", "fusion"]),
    "$reference": (Reference, ["probabilities", "sizes", "targets", "owners", "folds", "post_length"]),
    "$wordprofile": (WordProfile, ["keys", "rates", "errors", "limit"]),
    "$training": (TrainingSummary, ["reference", "words", "written_in"]),
}


def dump(root: Any, encode_other: Callable[[Any], Any] = np.generic.item, compress: bool = False) -> bytes:
    """`encode_other` turns a value of any further kind into JSON. `compress` makes the large arrays smaller."""
    arrays: dict[str, np.ndarray] = {}

    def keep(array: np.ndarray) -> str:
        arrays[name := str(len(arrays))] = np.ascontiguousarray(array)
        return name

    def encode(value: Any) -> Any:
        for tag, (kind, names) in _TAGS.items():
            if type(value) is kind:
                return {tag: dict(zip(names, (getattr(value, field.name) for field in fields(kind)), strict=True))}
        if isinstance(value, sparse.csr_array):
            return {"$rows": [value.data, value.indices, value.indptr, value.shape]}
        if isinstance(value, pa.Array):
            strings = pa.concat_arrays([value.cast(pa.large_string())])
            _, bounds, data = strings.buffers()
            offsets = np.frombuffer(bounds, np.int64)[: len(strings) + 1]
            lengths = np.diff(offsets).astype(np.min_scalar_type(np.diff(offsets).max(initial=0)))
            return {"$texts": [lengths, np.frombuffer(data, np.uint8)[: offsets[-1]]]}
        if isinstance(value, np.ndarray) and value.dtype.kind in "UO":
            return {"$labels": value.tolist()}
        if isinstance(value, np.ndarray) and compress and value.nbytes >= _LEAST_COMPRESSED_BYTES:
            # Column by column, since the values within one are alike.
            packed = np.frombuffer(pa.compress(value.tobytes("F"), "zstd"), np.uint8)
            return {"$zstd": [{"$array": keep(packed)}, value.dtype.str, value.shape]}
        if isinstance(value, np.ndarray):
            return {"$array": keep(value)}
        return encode_other(value)

    outline = json.dumps(root, default=encode).encode()
    return save({**arrays, _OUTLINE: np.frombuffer(outline, np.uint8)})


def parse(content: bytes) -> Any:
    return from_arrays(load(content))


def from_arrays(arrays: Mapping[str, np.ndarray], decode_other: Callable[[dict[str, Any]], Any] = dict) -> Any:
    def decode(node: dict[str, Any]) -> Any:
        if (tag := next(iter(node), "")) in _TAGS:
            kind, names = _TAGS[tag]
            return kind(*(node[tag][name] for name in names))
        match node:
            case {"$rows": [data, columns, bounds, shape]}:
                rows = sparse.csr_array((data, columns, bounds), shape=tuple(shape))
                rows.check_format()
                return rows
            case {"$texts": [lengths, data]}:
                return _strings(np.append(0, np.cumsum(lengths, dtype=np.int64)), data)
            # Format 2's spelling of the same.
            case {"$strings": [bounds, data]}:
                return _strings(bounds, data)
            case {"$labels": labels}:
                return np.array(labels)
            case {"$zstd": [packed, kind, shape]}:
                content = pa.decompress(packed, np.dtype(kind).itemsize * math.prod(shape), "zstd")
                return np.frombuffer(content, kind).reshape(shape, order="F").copy("C")
            case {"$array": name}:
                return arrays[name]
        return decode_other(node)

    return json.loads(arrays[_OUTLINE].tobytes(), object_hook=decode)


def _strings(bounds: np.ndarray, data: np.ndarray) -> pa.LargeStringArray:
    strings = pa.LargeStringArray.from_buffers(len(bounds) - 1, *map(pa.py_buffer, (bounds, data)))
    strings.validate(full=True)
    return strings
