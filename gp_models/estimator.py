"""A stacked model as one scikit-learn estimator, which cross-validates inside `fit` to stack and calibrate."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from gp_models.core.head import Head
from gp_models.stacking.calibration import Calibration
from gp_models.stacking.split import Split, deal_folds
from gp_models.text.features.extract import Sample
from gp_models.text.features.shorten import shortened_copies
from gp_models.text.features.usable import count_signs, known_scripts, usable_lengths


@dataclass(eq=False, repr=False)
class StackedClassifier(ClassifierMixin, BaseEstimator, Head):
    """A sample is a text or a list of posts. One with nothing usable gets the training labels' shares."""

    extractor: Any
    head: Any
    copies: int
    folds: int = 5
    random_state: int = 0

    def fit(self, samples: Iterable[Sample], labels: Any) -> Self:
        authors = self.extractor.authors(samples)
        targets = self._fit_classes(len(authors), labels)
        copies, owners = shortened_copies(authors, self.copies, self.random_state)
        features, signs = self.extractor.fit_transform(authors + copies), count_signs(authors + copies)
        self.scripts_ = known_scripts(signs[: len(authors)])

        everyone, folds = np.arange(len(authors)), min(self.folds, np.sort(np.bincount(targets))[-2])
        has_text = np.ones(len(authors), bool)
        self.head_, self.prior_ = clone(self.head).fit(features[everyone], targets), np.bincount(targets) / len(targets)
        mixes = self.head.mixes(len(self.head_.members))
        if folds > 1:
            split = Split(targets, deal_folds(targets, has_text, everyone, folds, self.random_state), has_text, owners)
            scores = [split.fit_fold(clone(self.head), features, fold) for fold in range(folds)]
            texts = split.out_of_fold(scores, usable_lengths(signs, self.scripts_))
            self.calibration_ = Calibration.fit(texts, mixes, keep_labels=False)
        else:
            self.calibration_ = Calibration.untrained(mixes, len(self.classes_))
        return self

    def predict_proba(self, samples: Iterable[Sample]) -> np.ndarray:
        self._check_fitted()
        authors = self.extractor.authors(samples)
        lengths = usable_lengths(count_signs(authors), self.scripts_)
        probabilities = self.calibration_.probabilities(self.head_.scores(self.extractor.transform(authors)), lengths)
        return np.where(lengths[:, None] > 0, probabilities, self.prior_)
