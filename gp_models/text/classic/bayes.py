"""Naive Bayes, with normal distributions (`nb`) and multinomial (`nbm`)."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtr, softmax
from sklearn.naive_bayes import MultinomialNB

from gp_models.text.classic.base import SparseClassifier, distinct_values, smoothed_prior

_CONSTANT_PRECISION = 0.01
_LEAST_LIKELIHOOD = 1e-75


class MultinomialBayes(MultinomialNB):
    """scikit-learn's, with one more author of each label in the prior."""

    def term_weights(self) -> np.ndarray:
        return self.feature_log_prob_.T

    def _update_class_log_prior(self, class_prior: Any = None) -> None:
        super()._update_class_log_prior(smoothed_prior(self.class_count_) if class_prior is None else class_prior)


class NaiveBayes(SparseClassifier):
    """Unlike `GaussianNB`, it rounds each feature to a precision and takes the normal mass of that step."""

    def _fit(self, rows: sparse.csr_array, targets: np.ndarray) -> None:
        values, _, bounds = distinct_values(rows.tocsc())
        steps = np.diff(bounds) - 1
        ranges = values[bounds[1:] - 1] - values[bounds[:-1]]
        self.precision_ = np.where(steps > 0, ranges / np.maximum(steps, 1), _CONSTANT_PRECISION)
        rows.data = _rounded(rows.data, self.precision_[rows.indices])
        members = np.eye(len(self.classes_))[targets].T
        self.mean_ = members @ rows / self.class_count_[:, None]
        variance = members @ rows.power(2) / self.class_count_[:, None] - self.mean_**2
        self.deviation_ = np.maximum(np.sqrt(np.abs(variance)), self.precision_ / 6)

    def _probabilities(self, rows: sparse.csr_array) -> np.ndarray:
        # Every feature counts as zero first, and the stored ones are then corrected.
        at_zero = self._log_likelihood(np.zeros(rows.shape[1]), np.arange(rows.shape[1]))
        corrections = self._log_likelihood(rows.data, rows.indices) - at_zero[:, rows.indices]
        owners = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
        scores = np.column_stack(
            [np.bincount(owners, label_corrections, rows.shape[0]) for label_corrections in corrections]
        )
        return softmax(scores + at_zero.sum(axis=1) + np.log(smoothed_prior(self.class_count_)), axis=1)

    def _log_likelihood(self, values: np.ndarray, features: np.ndarray) -> np.ndarray:
        precision, deviation = self.precision_[features], self.deviation_[:, features]
        offset = _rounded(values, precision) - self.mean_[:, features]
        mass = ndtr((offset + precision / 2) / deviation) - ndtr((offset - precision / 2) / deviation)
        return np.log(np.maximum(mass / precision, _LEAST_LIKELIHOOD))


def _rounded(values: np.ndarray, precision: np.ndarray) -> np.ndarray:
    return np.rint(values / precision) * precision
