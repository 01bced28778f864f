"""A vector of 16 floats for compiled loops, with a lane for each of 16 models.

numba would work through so short a row one float at a time. LLVM maps this type to whatever SIMD the processor has.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, register_model

# 16 floats are one cache line.
LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
Generated = tuple[Any, Callable[..., Any]]
# Callers leave out the first argument, which numba's own annotations do not allow for.
intrinsic: Callable[[Callable[..., Generated]], Callable[..., Any]] = _intrinsic


class _Lanes(types.Type):
    pass


_LANES = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def zero_rows(count: int) -> np.ndarray:
    """[count, LANES], with each row on one cache line, and each pair of rows on lines that are fetched together."""
    memory = np.zeros((count + 2) * LANES, np.float32)
    return memory[-memory.ctypes.data // 4 % (2 * LANES) :][: count * LANES].reshape(count, LANES)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    rows = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(rows.data, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def load(typing: Any, rows: Any, row: Any) -> Generated:
    """`rows[row]`, of a contiguous float32 array of `LANES` columns."""
    return _LANES(rows, types.intp), lambda *call: call[1].load(_address(*call), align=4)


@intrinsic
def store(typing: Any, rows: Any, row: Any, vector: Any) -> Generated:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(rows, types.intp, vector), generate


@intrinsic
def repeated(typing: Any, value: Any) -> Generated:
    """One number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _LANES(types.float32), generate


@intrinsic
def times(typing: Any, one: Any, other: Any) -> Generated:
    return _LANES(one, other), lambda context, builder, signature, arguments: builder.fmul(*arguments)


@intrinsic
def plus(typing: Any, one: Any, other: Any) -> Generated:
    return _LANES(one, other), lambda context, builder, signature, arguments: builder.fadd(*arguments)
