"""What the classifiers share: sparse input, labels, and feature ranges."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

# Rows are compared with all training rows in batches of about this many pairs, which bounds the memory.
_PAIRS = 10_000_000
_MOST_DENSE_CELLS = 100_000_000


class SparseClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier is two hooks, on rows of float64 without stored zeros and on labels as indices."""

    @abstractmethod
    def _fit(self, rows: sparse.csr_array, targets: np.ndarray) -> None: ...

    @abstractmethod
    def _probabilities(self, rows: sparse.csr_array) -> np.ndarray: ...

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        self.classes_, targets = np.unique(y, return_inverse=True)
        self.class_count_ = np.bincount(targets)
        self._fit(_as_rows(X), targets)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows = _as_rows(validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False))
        return np.concatenate([self._probabilities(rows[batch]) for batch in self._batches(rows.shape[0])])

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _batches(self, count: int) -> list[slice]:
        size = max(1, _PAIRS // self.class_count_.sum())
        return [slice(start, start + size) for start in range(0, count, size)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _as_rows(matrix: Any) -> sparse.csr_array:
    rows = sparse.csr_array(matrix, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def smoothed_prior(class_counts: np.ndarray) -> np.ndarray:
    return (class_counts + 1) / (class_counts.sum() + len(class_counts))


def distinct_values(columns: sparse.csc_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's distinct values, zero included, and how often each occurs: (values, counts, bounds)."""
    height, width = columns.shape
    stored = np.diff(columns.indptr)
    if (columns.data == 1).all():
        # Presence, the usual case, needs no sorting.
        owners, values, counts = np.arange(width), np.ones(width), stored
    else:
        pairs, counts = np.unique(np.repeat(np.arange(width), stored) + 1j * columns.data, return_counts=True)
        owners, values = pairs.real.astype(int), pairs.imag
    owners, values = np.concatenate([np.arange(width), owners]), np.concatenate([np.zeros(width), values])
    counts = np.concatenate([height - stored, counts])
    order = np.lexsort((values, owners))
    order = order[counts[order] > 0]
    return values[order], counts[order], np.searchsorted(owners[order], np.arange(width + 1))


def inverse_ranges(rows: sparse.csr_array) -> np.ndarray:
    """The factors of min-max scaling, 0 for a constant feature.

    Its shift is left out: it would fill a sparse matrix, and changes neither distances nor a linear boundary.
    """
    columns = rows.tocsc()
    ranges = (columns.max(axis=0).toarray() - columns.min(axis=0).toarray()).ravel()
    return np.divide(1, ranges, out=np.zeros_like(ranges), where=ranges > 0)


def scaled(rows: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((rows.data * factors[rows.indices], rows.indices, rows.indptr), shape=rows.shape)


def inner_products(left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
    """Dense wherever that fits and is not nearly all zeros, since BLAS is far quicker per product."""
    cells = right.shape[0] * right.shape[1]
    if cells > _MOST_DENSE_CELLS or right.nnz < 0.02 * cells:
        return (left @ right.T).toarray()
    dense = right.toarray()
    return (dense if left is right else left.toarray()) @ dense.T
