"""The classifiers as heads: each chooses and weights its terms on its training authors, then fits."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse

from gp_models.core.head import Cues, Head
from gp_models.core.parameters import Share
from gp_models.text.classic.bayes import MultinomialBayes, NaiveBayes
from gp_models.text.classic.kstar import KStar
from gp_models.text.classic.neighbours import NearestNeighbours
from gp_models.text.classic.svm import LinearSvm
from gp_models.text.features.ngrams import NgramBlocks, NgramCounts
from gp_models.text.features.vocabulary import Vocabulary, commonest_per_class


@dataclass(eq=False, repr=False)
class ClassicHead(Head, ABC):
    """The defaults are WEKA's. Without `terms_per_class`, every term of `min_authors` authors is kept."""

    weighting: Literal["presence", "counts", "tfidf"] = "presence"
    terms_per_class: PositiveInt | None = 1000
    min_authors: PositiveInt = 1

    @abstractmethod
    def new_classifier(self) -> Any: ...

    def fit(self, features: NgramBlocks, labels: Any) -> Self:
        targets = self._fit_classes(len(features), labels)
        self.terms_ = [
            commonest_per_class(counts, targets, self.terms_per_class, self.min_authors) for counts in features.blocks
        ]
        self.classifier_ = self.new_classifier().fit(self.matrix(features), targets)
        return self

    def predict_proba(self, features: NgramBlocks) -> np.ndarray:
        self._check_fitted()
        if not len(features):
            return np.empty((0, len(self.classes_)))
        return self.classifier_.predict_proba(self.matrix(features))

    def cues(self, weights: np.ndarray, features: NgramBlocks | None = None) -> Iterator[Cues]:
        terms = pa.concat_arrays([each.terms for each in self.terms_])
        if not hasattr(self.classifier_, "term_weights") or not len(terms):
            return
        effects = self.classifier_.term_weights() * self._gain(weights, features)
        if features is not None:
            row = self.matrix(features)
            terms, effects = terms.take(row.indices), effects[row.indices] * row.data[:, None]
        yield Cues("terms", terms, effects)

    def matrix(self, features: NgramBlocks) -> sparse.csr_array:
        blocks = list(map(self._weighted, self.terms_, features.blocks))
        matrix = (blocks[0] if len(blocks) == 1 else sparse.hstack(blocks, format="csr")).astype(np.float64)
        # Texts may all be shorter than an n-gram, and scikit-learn wants at least one column.
        return matrix if matrix.shape[1] else sparse.csr_array((len(features), 1))

    def _weighted(self, terms: Vocabulary, counts: NgramCounts) -> sparse.csr_array:
        if self.weighting == "tfidf":
            return terms.tfidf(counts)
        matrix = counts.select(terms.keys)
        if self.weighting == "presence":
            matrix.data[:] = 1
        return matrix


@dataclass(eq=False, repr=False)
class NbHead(ClassicHead):
    def new_classifier(self) -> NaiveBayes:
        return NaiveBayes()


@dataclass(eq=False, repr=False)
class NbmHead(ClassicHead):
    alpha: PositiveFloat = 1.0

    def new_classifier(self) -> MultinomialBayes:
        return MultinomialBayes(alpha=self.alpha)


@dataclass(eq=False, repr=False)
class SvmHead(ClassicHead):
    C: PositiveFloat = 1.0

    def new_classifier(self) -> LinearSvm:
        return LinearSvm(self.C)


@dataclass(eq=False, repr=False)
class IbkHead(ClassicHead):
    k: PositiveInt | None = None
    max_k: PositiveInt = 20

    def new_classifier(self) -> NearestNeighbours:
        return NearestNeighbours(self.k, self.max_k)


@dataclass(eq=False, repr=False)
class KStarHead(ClassicHead):
    blend: Share = 0.2

    def new_classifier(self) -> KStar:
        return KStar(self.blend)
