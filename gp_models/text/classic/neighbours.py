"""Nearest neighbours, with k chosen by leave-one-out (`ibk`)."""

import numpy as np
from scipy import sparse

from gp_models.text.classic.base import SparseClassifier, inner_products, inverse_ranges, scaled

# Distances that differ by rounding alone are a tie.
_TIE = 1e-9


class NearestNeighbours(SparseClassifier):
    """Euclidean after min-max scaling. Unlike in scikit-learn's, every row tied with the k-th votes.

    Without `k`, it is the smallest of 1 to `max_k` that gets most training rows right by leave-one-out.
    """

    def __init__(self, k: int | None = None, max_k: int = 20) -> None:
        self.k = k
        self.max_k = max_k

    def _fit(self, rows: sparse.csr_array, targets: np.ndarray) -> None:
        self.factors_, self.targets_ = inverse_ranges(rows), targets
        self.rows_ = scaled(rows, self.factors_)
        self.k_ = min(self.k or self._best_k(), len(targets))

    def _best_k(self) -> int:
        count = len(self.targets_)
        if (most := min(self.max_k, count - 1)) < 2:
            return 1
        right = np.zeros(most, int)
        for batch in self._batches(count):
            distances = self._distances(self.rows_[batch])
            np.fill_diagonal(distances[:, batch], np.inf)
            right += (self._votes(distances, most).argmax(axis=2) == self.targets_[batch, None]).sum(axis=0)
        return int(right.argmax()) + 1

    def _probabilities(self, rows: sparse.csr_array) -> np.ndarray:
        votes = self._votes(self._distances(scaled(rows, self.factors_)), self.k_)[:, -1] + 1 / len(self.targets_)
        return votes / votes.sum(axis=1, keepdims=True)

    def _distances(self, rows: sparse.csr_array) -> np.ndarray:
        """Squared, and without each row's own length, which is the same for all its neighbours."""
        return self.rows_.power(2).sum(axis=1) - 2 * inner_products(rows, self.rows_)

    def _votes(self, distances: np.ndarray, most: int) -> np.ndarray:
        """[rows, k from 1 to `most`, labels]."""
        radii = np.sort(np.partition(distances, most - 1, axis=1)[:, :most], axis=1) + _TIE
        rows, neighbours = np.nonzero(distances <= radii[:, -1:])
        first_k = (distances[rows, neighbours][:, None] > radii[rows]).sum(axis=1)
        shape = len(distances), most, len(self.classes_)
        cells = np.ravel_multi_index((rows, first_k, self.targets_[neighbours]), shape)
        return np.bincount(cells, minlength=np.prod(shape)).reshape(shape).cumsum(axis=1)
