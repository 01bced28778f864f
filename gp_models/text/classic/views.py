"""The classifiers as views. Each chooses and weights its terms on its training authors, then fits."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse

from gp_models.core.settings import Share
from gp_models.text.classic.base import SparseClassifier
from gp_models.text.classic.bayes import MultinomialBayes, NaiveBayes
from gp_models.text.classic.kstar import KStar
from gp_models.text.classic.neighbours import NearestNeighbours
from gp_models.text.classic.svm import LinearSvm
from gp_models.text.features.extractors import NgramExtractor
from gp_models.text.features.ngrams import NgramBlocks, Ngrams
from gp_models.text.features.vocabulary import Vocabulary, commonest_per_class
from gp_models.view import Cues, ProbabilityHead, View


@dataclass
class ClassicHead(ProbabilityHead[NgramBlocks]):
    """The defaults are WEKA's. Without `terms_per_class`, every term of `min_authors` authors is kept."""

    weighting: Literal["presence", "counts", "tfidf"] = "presence"
    terms_per_class: PositiveInt | None = 1000
    min_authors: PositiveInt = 1

    @abstractmethod
    def new_classifier(self) -> SparseClassifier | MultinomialBayes: ...

    def learn(self, features: NgramBlocks, targets: np.ndarray) -> None:
        self.terms_ = [
            commonest_per_class(block.counted(), targets, self.terms_per_class, self.min_authors)
            for block in features.blocks
        ]
        self.classifier_ = self.new_classifier().fit(self.matrix(features), targets)

    def predict_proba(self, features: NgramBlocks) -> np.ndarray:
        return self.classifier_.predict_proba(self.matrix(features))

    def cues(self, weights: np.ndarray, features: NgramBlocks | None = None) -> Iterator[Cues]:
        terms = pa.concat_arrays([vocabulary.terms for vocabulary in self.terms_])
        if not hasattr(self.classifier_, "term_weights") or not len(terms):
            return
        effects = self.classifier_.term_weights() * self.logit_scale(weights, features)
        if features is not None:
            row = self.matrix(features)
            terms, effects = terms.take(row.indices), effects[row.indices] * row.data[:, None]
        yield Cues("terms", terms, effects)

    def state(self) -> dict[str, Any]:
        learned = {name: value for name, value in vars(self.classifier_).items() if name.endswith("_")}
        return super().state() | {"classifier_": learned}

    def restore(self, state: Mapping[str, Any]) -> Self:
        classifier = self.new_classifier()
        classifier.__dict__.update(state["classifier_"])
        return super().restore({**state, "classifier_": classifier})

    def matrix(self, features: NgramBlocks) -> sparse.csr_array:
        blocks = list(map(self._weighted, self.terms_, features.blocks))
        matrix = (blocks[0] if len(blocks) == 1 else sparse.hstack(blocks, format="csr")).astype(np.float64)
        # Texts may all be shorter than an n-gram, and scikit-learn wants at least one column.
        return matrix if matrix.shape[1] else sparse.csr_array((len(features), 1))

    def _weighted(self, terms: Vocabulary, counts: Ngrams) -> sparse.csr_array:
        if self.weighting == "tfidf":
            return terms.tfidf(counts)
        matrix = counts.select(terms)
        if self.weighting == "presence":
            matrix.data[:] = 1
        return matrix


@dataclass
class NbHead(ClassicHead):
    def new_classifier(self) -> NaiveBayes:
        return NaiveBayes()


@dataclass
class NbmHead(ClassicHead):
    alpha: PositiveFloat = 1.0

    def new_classifier(self) -> MultinomialBayes:
        return MultinomialBayes(alpha=self.alpha)


@dataclass
class SvmHead(ClassicHead):
    C: PositiveFloat = 1.0

    def new_classifier(self) -> LinearSvm:
        return LinearSvm(self.C)


@dataclass
class IbkHead(ClassicHead):
    k: PositiveInt | None = None
    max_k: PositiveInt = 20

    def new_classifier(self) -> NearestNeighbours:
        return NearestNeighbours(self.k, self.max_k)


@dataclass
class KStarHead(ClassicHead):
    blend: Share = 0.2

    def new_classifier(self) -> KStar:
        return KStar(self.blend)


_TERMS = "terms of the training text, some of which only one author may have used"
_ROWS = "every training author's terms and label. Share it only as you would share the corpus"


def _view(about: str, head: type[ClassicHead], reveals: str = _TERMS) -> View[NgramBlocks]:
    return View(about, NgramExtractor, head, keep_labels=True, space="classic", reveals=reveals)


NB = _view("Naive Bayes with a normal distribution per n-gram.", NbHead)
NBM = _view("Multinomial naive Bayes on n-grams.", NbmHead)
SVM = _view("A linear support vector machine on n-grams.", SvmHead)
IBK = _view("Nearest neighbours on n-grams, with k chosen by leave-one-out.", IbkHead, _ROWS)
KSTAR = _view("The K* instance-based learner on n-grams.", KStarHead, _ROWS)
