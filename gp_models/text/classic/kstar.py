"""K*, the instance-based learner of Cleary and Trigg (`kstar`).

A training row's weight is the product over features of `s exp(-2 s |d|)`, with `d` its difference from the
test row. The scale `s` depends only on the feature and the test value, so it is solved once for each such
pair, and its own factor cancels. Logarithms keep thousands of features from underflowing.
"""

import numpy as np
from numba import njit
from scipy import sparse
from scipy.special import softmax

from gp_models.text.classic.base import SparseClassifier, distinct_values

_LEAST_SCALE = 0.005
_TOLERANCE = 0.01
_MOST_STEPS = 40
_SAME_DISTANCE = 1e-5


class KStar(SparseClassifier):
    """`blend` is the share of the farther rows that count, in effect, as neighbours."""

    def __init__(self, blend: float = 0.2) -> None:
        self.blend = blend

    def _fit(self, rows: sparse.csr_array, targets: np.ndarray) -> None:
        # A row per feature, so that a feature's training values lie together.
        self.columns_, self.targets_ = sparse.csr_array(rows.T), targets
        self.values_, self.counts_, self.bounds_ = distinct_values(self.columns_.T)
        self.zero_scales_ = self._scales(np.arange(rows.shape[1]), np.zeros(rows.shape[1]))
        self.zero_costs_ = abs(rows) @ self.zero_scales_

    def _probabilities(self, rows: sparse.csr_array) -> np.ndarray:
        pairs, inverse = np.unique(rows.indices + 1j * rows.data, return_inverse=True)
        scales = self._scales(pairs.real.astype(np.int64), pairs.imag.copy())[inverse]
        # From the costs of an all-zero row, only features that both rows have need correcting. The rest
        # add the same to every training row.
        costs = np.tile(self.zero_costs_, (rows.shape[0], 1))
        _correct_costs(costs, _parts(rows), scales, _parts(self.columns_), self.zero_scales_)
        return softmax(-2 * costs, axis=1) @ np.eye(len(self.classes_))[self.targets_]

    def _scales(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        return _solve_scales(features, values, self.values_, self.counts_, self.bounds_, float(self.blend))


def _parts(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # Unsigned, which spares numba the check for negative indices.
    return matrix.data, matrix.indices.astype(np.uint32), matrix.indptr.astype(np.uint64)


@njit(cache=True)
def _correct_costs(costs: np.ndarray, rows: tuple, scales: np.ndarray, columns: tuple, zero_scales: np.ndarray) -> None:
    (values, features, row_bounds), (training_values, training_rows, column_bounds) = rows, columns
    for row in range(len(costs)):
        row_costs = costs[row]
        for entry in range(row_bounds[row], row_bounds[row + 1]):
            value, feature, scale = values[entry], features[entry], scales[entry]
            zero_scale = zero_scales[feature]
            for other in range(column_bounds[feature], column_bounds[feature + 1]):
                training_value = training_values[other]
                row_costs[training_rows[other]] += scale * (
                    abs(value - training_value) - abs(value)
                ) - zero_scale * abs(training_value)


@njit(cache=True)
def _effective_rows(gaps: np.ndarray, counts: np.ndarray, scale: float) -> float:
    total = squares = 0.0
    for index in range(len(gaps)):
        weight = np.exp(-2 * scale * gaps[index])
        total, squares = total + counts[index] * weight, squares + counts[index] * weight * weight
    return total * total / squares


@njit(cache=True)
def _solve_scales(
    features: np.ndarray, tests: np.ndarray, values: np.ndarray, counts: np.ndarray, bounds: np.ndarray, blend: float
) -> np.ndarray:
    scales = np.ones(len(features))
    for pair, feature in enumerate(features):
        value_counts = counts[bounds[feature] : bounds[feature + 1]]
        gaps, least = np.empty(len(value_counts)), np.inf
        for index in range(len(gaps)):
            gaps[index] = abs(values[bounds[feature] + index] - tests[pair])
            least = min(least, gaps[index])
        target, first_gap = 0.0, np.inf
        for index in range(len(gaps)):
            gaps[index] -= least
            is_nearest = gaps[index] < _SAME_DISTANCE
            target += value_counts[index] * (1 if is_nearest else blend)
            first_gap = first_gap if is_nearest else min(first_gap, gaps[index])
        if first_gap < np.inf:
            scales[pair] = _bisect(gaps, value_counts, target, 1 / first_gap)
    return scales


@njit(cache=True)
def _bisect(gaps: np.ndarray, counts: np.ndarray, target: float, scale: float) -> float:
    low, high = _LEAST_SCALE, 16 * scale
    if _effective_rows(gaps, counts, low) < target:
        return low
    if _effective_rows(gaps, counts, high) > target:
        return high
    for _ in range(_MOST_STEPS):
        excess = _effective_rows(gaps, counts, scale) - target
        if abs(excess) <= _TOLERANCE:
            break
        low, high = (scale, high) if excess > 0 else (low, scale)
        scale = (low + high) / 2
    return scale
