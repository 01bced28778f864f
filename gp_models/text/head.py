"""The half of a view that is fitted. It follows scikit-learn's contract, on an extractor's features."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from gp_models.errors import InputError


class Head(ClassifierMixin, BaseEstimator):
    """A subclass is a dataclass of its settings, with `fit` and `predict_proba`."""

    def predict(self, features: Any) -> np.ndarray:
        likeliest = self.predict_proba(features).argmax(axis=1)
        return self.classes_[likeliest]

    def _fit_classes(self, samples: int, labels: Any) -> np.ndarray:
        """The labels as indices into `classes_`."""
        self.classes_, targets = np.unique(np.asarray(labels), return_inverse=True)
        if len(targets) != samples or len(self.classes_) < 2:
            raise InputError(
                f"Expected a label for each of the {samples} samples, of at least two kinds, "
                f"but got {len(targets)} of {len(self.classes_)}."
            )
        return targets


def text_probabilities(head: Any, features: Any, classes: np.ndarray) -> np.ndarray:
    """A head's probabilities in the columns of `classes`, which may hold a rare label that it never met."""
    probabilities = np.zeros((len(features), len(classes)))
    probabilities[:, np.searchsorted(classes, head.classes_)] = head.predict_proba(features)
    return probabilities
