"""The CPU kernels of `window_max`."""

from typing import Any

import numpy as np
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 64


@intrinsic
def _lanes(typing_context: Any, example: Any) -> Any:
    """`LANES` numbers of the example's type on the stack.

    LLVM keeps these in vector registers. With heap arrays the scan is about four times as slow.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(example), size=LANES)

    return types.CPointer(example)(example), generate


@njit(cache=True, nogil=True)
def scan(tables: np.ndarray, tokens: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per document and filter, the best `sum_j tables[tokens[t + j], j]` and its `t` (-1 without a window).

    `tables` is [tokens, window, filters], and filters is a multiple of `LANES`.
    """
    _, window, filters = tables.shape
    flat = tables.reshape(-1)
    maxima = np.empty((len(bounds) - 1, filters), np.float32)
    places = np.empty((len(bounds) - 1, filters), np.int32)
    total, best, best_place = _lanes(np.float32(0)), _lanes(np.float32(0)), _lanes(np.int32(0))  # type: ignore
    for first in range(0, filters, LANES):
        for document in range(len(bounds) - 1):
            for lane in range(LANES):
                best[lane], best_place[lane] = -np.inf, -1
            for place in range(bounds[document], bounds[document + 1] - window + 1):
                for lane in range(LANES):
                    total[lane] = 0
                for column in range(window):
                    # Unsigned indices spare the check for negative ones, which would stop vectorisation.
                    row = np.uint64((tokens[np.uint64(place + column)] * window + column) * filters + first)
                    for lane in range(LANES):
                        total[lane] += flat[row + np.uint64(lane)]
                for lane in range(LANES):
                    better = total[lane] > best[lane]
                    best[lane] = total[lane] if better else best[lane]
                    best_place[lane] = np.int32(place) if better else best_place[lane]
            for lane in range(LANES):
                maxima[document, first + lane], places[document, first + lane] = best[lane], best_place[lane]
    return maxima, places


@njit(cache=True, nogil=True)
def backpropagate(
    upstream: np.ndarray, places: np.ndarray, tokens: np.ndarray, embedded: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Gradients of the embedded tokens and the [window, filters, size] weight, from the best windows alone."""
    window, filters, size = weight.shape
    embedded_gradient, weight_gradient = np.zeros_like(embedded), np.empty_like(weight)
    for column in range(window):
        for unit in range(filters):
            taps, taps_gradient = weight[column, unit], weight_gradient[column, unit]
            taps_gradient[:] = 0
            for document in range(len(places)):
                scale = upstream[document, unit]
                if scale == 0 or places[document, unit] < 0:
                    continue
                token = tokens[places[document, unit] + column]
                vector, vector_gradient = embedded[token], embedded_gradient[token]
                for index in range(size):
                    taps_gradient[index] += scale * vector[index]
                for index in range(size):
                    vector_gradient[index] += scale * taps[index]
    return embedded_gradient, weight_gradient
