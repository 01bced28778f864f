"""The half of a view that is fitted. It follows scikit-learn's contract, on an extractor's features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from gp_models.core.estimator_base import Estimator
from gp_models.core.logit import centred_log, softmax
from gp_models.errors import InputError


@dataclass(frozen=True)
class Cues:
    """Terms of one view, and how far each moves each label's score: [terms, labels]."""

    view: str
    terms: pa.Array
    effects: np.ndarray


class Head(Estimator):
    """A subclass is a dataclass of its settings, with `fit` and `predict_proba`.

    One that is several models in one also gives their `scores`, their `members` and its own `mixes` of them.
    """

    classes_: np.ndarray

    def predict_proba(self, features: Any) -> np.ndarray:
        raise NotImplementedError

    @property
    def members(self) -> list[str]:
        """The view that each score comes from."""
        return ["text", "text"]

    def mixes(self, members: int) -> np.ndarray:
        """Sensible weightings of its members, a row each, which need no fitting. The first gives `predict_proba`."""
        return np.eye(members)

    def own_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """`predict_proba`, from stored scores."""
        return softmax(scores @ self.mixes(scores.shape[2])[0])

    def scores(self, features: Any) -> np.ndarray:
        """What the second level reads: [authors, labels, members]."""
        logits = centred_log(self.predict_proba(features))
        # The second form tames the log-odds of naive Bayes and its kind, which run into the hundreds.
        return np.stack([logits, np.arcsinh(logits)], axis=2)

    def cues(self, weights: np.ndarray, features: Any = None) -> Iterator[Cues]:
        """What it relies on, overall or in the one author of `features`. `weights` are those of its members."""
        yield from ()

    def view_effects(self, weights: np.ndarray, features: Any) -> Iterator[tuple[str, np.ndarray]]:
        """Each view's parts in the scores of the one author of `features`."""
        return zip(self.members, (self.scores(features)[0] * weights).T, strict=True)

    def _gain(self, weights: np.ndarray, features: Any) -> float:
        """The factor by which the second level scales this author's logits, or those near zero."""
        if features is None:
            return float(weights.sum())
        scores = self.scores(features)[0]
        return float(np.ptp(scores @ weights) / max(np.ptp(scores[:, 0]), 1e-12))

    def predict(self, features: Any) -> np.ndarray:
        likeliest = self.predict_proba(features).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, features: Any, labels: Any, sample_weight: Any = None) -> float:
        return float(np.average(self.predict(features) == np.asarray(labels), weights=sample_weight))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        return replace(super().__sklearn_tags__(), estimator_type="classifier", classifier_tags=ClassifierTags())

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")

    def _fit_classes(self, samples: int, labels: Any) -> np.ndarray:
        """The labels as indices into `classes_`."""
        self.classes_, targets = np.unique(np.asarray(labels), return_inverse=True)
        if len(targets) != samples or len(self.classes_) < 2:
            raise InputError(
                f"Expected a label for each of the {samples} samples, of at least two kinds, "
                f"but got {len(targets)} of {len(self.classes_)}."
            )
        return targets


def contests(targets: np.ndarray) -> np.ndarray:
    """Each label against the rest, as a mask per contest. Two labels need only the second's."""
    sides = targets == np.unique(targets)[:, None]
    return sides[1:] if len(sides) == 2 else sides


def both_sides(margins: np.ndarray) -> np.ndarray:
    """[rows, contests, ...] -> [rows, labels, ...]."""
    return np.concatenate([-margins, margins], axis=1) / 2 if margins.shape[1] == 1 else margins


def member_scores(head: Any, features: Any, classes: np.ndarray) -> np.ndarray:
    """A head's scores in the columns of `classes`, which may hold a rare label that it never met."""
    own = head.scores(features)
    scores = np.repeat(own.min(axis=1, keepdims=True), len(classes), axis=1)
    scores[:, np.searchsorted(classes, head.classes_)] = own
    return scores
