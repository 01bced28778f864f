"""A linear SVM on sparse rows under a term weighting, without a weighted copy of the rows."""

import numpy as np
from numba import njit
from scipy import sparse

# The square of the constant feature that carries the intercept.
_BIAS = 0.1


def fit_svm(
    rows: sparse.csr_array, scales: np.ndarray, is_positive: np.ndarray, penalty: float, epochs: int, seed: int
) -> tuple[np.ndarray, float]:
    """Weights `w` and intercept `b`, such that a row `x` scores `x @ w / norm(x * scales) + b`.

    It minimises the squared hinge loss by dual coordinate descent, as liblinear does, with `C = 1 / (2 * penalty)`
    and balanced classes.
    """
    penalties = penalty * 2 * np.where(is_positive, is_positive.mean(), 1 - is_positive.mean())
    rng = np.random.default_rng(seed)
    order = np.concatenate([rng.permutation(len(is_positive)) for _ in range(epochs)])
    return _descend(rows.data, rows.indices, rows.indptr, scales**2, 2.0 * is_positive - 1, penalties, order)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _dot(values: np.ndarray, columns: np.ndarray, weights: np.ndarray, squared: bool) -> np.float32:
    total = np.float32(0)
    for entry in range(len(values)):
        total += (values[entry] * values[entry] if squared else values[entry]) * weights[np.uint32(columns[entry])]
    return total


@njit(cache=True, nogil=True, fastmath=True)
def _descend(
    values: np.ndarray,
    columns: np.ndarray,
    bounds: np.ndarray,
    squares: np.ndarray,
    signs: np.ndarray,
    penalties: np.ndarray,
    order: np.ndarray,
) -> tuple[np.ndarray, float]:
    weights, duals, intercept = np.zeros(len(squares), np.float32), np.zeros(len(signs)), 0.0
    factors = np.full(len(signs), -1.0)
    for row in order:
        row_values, row_columns = values[bounds[row] : bounds[row + 1]], columns[bounds[row] : bounds[row + 1]]
        if factors[row] < 0:
            norm = np.sqrt(_dot(row_values, row_columns, squares, True))
            factors[row] = 1 / norm if norm > 0 else 0
        margin = signs[row] * (_dot(row_values, row_columns, weights, False) * factors[row] + intercept)
        curvature = (factors[row] > 0) + _BIAS + penalties[row]
        step = max((1 - margin - penalties[row] * duals[row]) / curvature, -duals[row])
        if step != 0:
            duals[row] += step
            intercept += _BIAS * step * signs[row]
            change = np.float32(step * signs[row] * factors[row])
            for entry in range(len(row_values)):
                column = np.uint32(row_columns[entry])
                weights[column] += change * row_values[entry] * squares[column]
    return weights, intercept


@njit(cache=True, nogil=True, fastmath=True)
def normalized_products(
    values: np.ndarray, columns: np.ndarray, bounds: np.ndarray, weights: np.ndarray, scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`x @ weights / norm(x * scales)` for each row and each column of those two, and the inverse norms."""
    products = np.zeros((len(bounds) - 1, weights.shape[1]))
    factors = np.zeros_like(products)
    for row in range(len(products)):
        for model in range(weights.shape[1]):
            product = square = 0.0
            for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
                column = np.uint32(columns[entry])
                product += values[entry] * weights[column, model]
                square += (values[entry] * scales[column, model]) ** 2
            factors[row, model] = square**-0.5 if square > 0 else 0
            products[row, model] = product * factors[row, model]
    return products, factors
