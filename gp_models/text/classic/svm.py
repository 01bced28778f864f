"""A linear support vector machine on min-max scaled features (`svm`)."""

from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.svm import SVC

from gp_models.text.classic.base import SparseClassifier, inner_products, inverse_ranges, scaled

# Past this many rows, all their inner products would take more than a gigabyte.
_MOST_PRECOMPUTED_ROWS = 11_000


class LinearSvm(SparseClassifier):
    """scikit-learn's `SVC` for each pair of labels. Only the weights are kept, and no training row.

    Its probabilities follow the margins, and are not calibrated.
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def _fit(self, rows: sparse.csr_array, targets: np.ndarray) -> None:
        if len(self.classes_) < 2:
            raise ValueError("An SVM needs at least two labels, but got one class.")
        factors = inverse_ranges(rows)
        rows, pairs = scaled(rows, factors), self._pairs()
        self.coef_, self.intercept_ = np.empty((len(pairs), rows.shape[1])), np.empty(len(pairs))
        for index, pair in enumerate(pairs):
            members = np.flatnonzero(np.isin(targets, pair))
            pair_rows, precompute = rows[members], len(members) <= _MOST_PRECOMPUTED_ROWS
            machine = SVC(C=self.C, kernel="precomputed" if precompute else "linear")
            machine.fit(inner_products(pair_rows, pair_rows) if precompute else pair_rows, targets[members])
            weights = sparse.csr_array(machine.dual_coef_) @ pair_rows[machine.support_]
            self.coef_[index], self.intercept_[index] = weights.toarray()[0] * factors, machine.intercept_[0]

    def margins(self, rows: sparse.csr_array) -> np.ndarray:
        """For each pair of labels, above zero where the second wins."""
        return rows @ self.coef_.T + self.intercept_

    def term_weights(self) -> np.ndarray:
        """[features, labels], averaged over each label's one-vs-one classifiers."""
        first, second = np.eye(len(self.classes_))[self._pairs().T]
        return self.coef_.T @ (second - first) / len(self.classes_)

    def _probabilities(self, rows: sparse.csr_array) -> np.ndarray:
        margins, pairs = self.margins(rows), self._pairs()
        votes = np.eye(len(self.classes_))[np.where(margins > 0, pairs[:, 1], pairs[:, 0])].sum(axis=1)
        # Confidence follows the winner's smallest one-vs-one margin. With two labels, it is that margin's sigmoid.
        involves_winner = (pairs == votes.argmax(axis=1)[:, None, None]).any(axis=2)
        closest = np.where(involves_winner, np.abs(margins), np.inf).min(axis=1, keepdims=True)
        return softmax(votes * np.maximum(closest, 1e-9), axis=1)

    def _pairs(self) -> np.ndarray:
        return np.array(list(combinations(range(len(self.classes_)), 2)))
