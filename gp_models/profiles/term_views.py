"""The `name` and `bio` views: linear models on the characters of a name or handle, and on the words of a bio.

They have no settings, because a saved recipe must list every setting and earlier ones know nothing of these views.
"""

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from gp_models.core.author import FEMALE, MALE, Author
from gp_models.core.logit import margins_by_label, one_vs_rest
from gp_models.pretrained.outputs import Pretrained
from gp_models.profiles.spelling import name_shape, name_words, plain_name
from gp_models.text.features.ngrams import NgramBlocks
from gp_models.text.features.normalize import join_posts, with_placeholders
from gp_models.text.features.sequences import split_chars, split_tokens
from gp_models.text.features.vocabulary import choose_vocabulary
from gp_models.view import BIO, NAME, Cues, Extractor, F, Head, View

# A saved term has at least this many users, so no one's own name or bio can be read from a model.
FEWEST_AUTHORS = 3
_MOST_TERMS = 100_000
_MOST_BIO_CHARACTERS = 2000
# A row's values fall with this power of its number of terms.
_DAMPING = 0.25
_RIDGE_PENALTY = 2.0
# Further steps of the solver would only refine the weights of rare terms, which naive Bayes has too.
_MOST_STEPS = 20
_SMOOTHING = 1.0
_WORD = re.compile(r"\w+")
# Each of these nouns is too rare to learn from a few hundred bios, so those of one gender also share a term.
_NOUNS = {
    "♀": {
        *("mom", "mum", "mother", "mommy", "mummy", "mama", "wife", "woman", "girl", "lady", "gal", "sister"),
        *("daughter", "aunt", "auntie", "grandma", "grandmother", "actress", "queen", "princess", "mrs", "female"),
        *("madre", "mamá", "esposa", "mujer", "chica", "hermana", "hija", "abuela", "actriz"),
    },
    "♂": {
        *("dad", "father", "daddy", "papa", "husband", "man", "boy", "guy", "dude", "brother", "son", "uncle"),
        *("grandpa", "grandfather", "king", "mr", "male", "gentleman"),
        *("padre", "papá", "esposo", "hombre", "chico", "hermano", "hijo", "abuelo"),
    },
}


class ProfileExtractor(Extractor[F]):
    """It reads the field of `Author` that its `source` names."""

    def has_input(self, authors: Sequence[Author]) -> bool:
        return any(getattr(author, self.source) for author in authors)


class TermExtractor(ProfileExtractor[NgramBlocks]):
    feature_type: ClassVar[str]

    @abstractmethod
    def document(self, text: str) -> str: ...

    def extract(self, authors: Sequence[Author], pretrained: Pretrained) -> NgramBlocks:
        documents = [self.document(getattr(author, self.source)) for author in authors]
        return NgramBlocks.of(self.feature_type, lambda: split_chars(documents), lambda: split_tokens(documents))

    def extract_for_training(self, authors: Sequence[Author], pretrained: Pretrained) -> NgramBlocks:
        return self.extract(authors, pretrained).counted()

    def evidence(self, authors: Sequence[Author], features: NgramBlocks) -> np.ndarray:
        return np.array([len(getattr(author, self.source).strip()) for author in authors], int)


@dataclass
class NameExtractor(TermExtractor):
    source = NAME
    feature_type = "char:2-5"

    def document(self, text: str) -> str:
        """Its words between spaces, so that "SarahKay" and "sarah_kay" share terms, and then its shape."""
        name = plain_name(join_posts([text]))
        return f" {' '.join(name_words(name))} {name_shape(name)} "


@dataclass
class BioExtractor(TermExtractor):
    source = BIO
    feature_type = "token:1"

    def document(self, text: str) -> str:
        bio = with_placeholders(join_posts([text[:_MOST_BIO_CHARACTERS]]), keep_hashtags=True).replace("#", " ").lower()
        words = set(_WORD.findall(bio))
        return " ".join([bio, *(sign for sign, nouns in _NOUNS.items() if not words.isdisjoint(nouns))])


@dataclass
class TermHead(Head[NgramBlocks]):
    """Ridge regression and naive Bayes on the terms. The average author scores 0, as does one who lacks the view."""

    def learn(self, features: NgramBlocks, targets: np.ndarray) -> None:
        counts = features.blocks[0].counted()
        self.vocabulary_ = choose_vocabulary(counts, FEWEST_AUTHORS, len(counts), _MOST_TERMS)
        rows = self._rows(features)
        # [terms, labels, the two models]
        self.weights_ = np.zeros((rows.shape[1], len(self.classes_), 2), np.float32)
        if rows.nnz:
            self.weights_[:] = np.dstack([_ridge_weights(rows, targets), _bayes_weights(rows, targets)])
        totals = rows.sum(axis=0)
        self.mean_scores_ = np.tensordot(totals / len(targets), self.weights_, 1)
        # A term's mean value among its users, for `cues`.
        self.typical_values_ = (totals / np.bincount(rows.indices, minlength=len(totals))).astype(np.float32)

    def scores(self, features: NgramBlocks) -> np.ndarray:
        products = self._rows(features) @ self.weights_.reshape(-1, self.mean_scores_.size)
        return self._by_member(products.reshape(-1, *self.mean_scores_.shape) - self.mean_scores_)

    @property
    def members(self) -> list[str]:
        return [""] * 4

    def cues(self, weights: np.ndarray, features: NgramBlocks | None = None) -> Iterator[Cues]:
        values = self.typical_values_ if features is None else self._rows(features).toarray()[0]
        yield Cues("", self.vocabulary_.terms, self._by_member(self.weights_) @ weights * values[:, None])

    def _by_member(self, by_model: np.ndarray) -> np.ndarray:
        """Female and male get members of their own, as a bio may reveal an organisation far better than a gender."""
        is_gender = np.isin(self.classes_, (FEMALE, MALE))[:, None]
        return np.dstack([by_model * is_gender, by_model * ~is_gender])

    def _rows(self, features: NgramBlocks) -> sparse.csr_array:
        """Which terms each author has. Scaling rows to unit length would give a one-word bio a long one's weight."""
        rows = features.blocks[0].select(self.vocabulary_)
        sizes = np.diff(rows.indptr)
        rows.data = np.repeat((np.maximum(sizes, 1) ** -_DAMPING).astype(np.float32), sizes) / 2
        return rows


def _ridge_weights(rows: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import Ridge

    ridge = Ridge(_RIDGE_PENALTY, solver="lsqr", tol=1e-3, max_iter=_MOST_STEPS)
    ridge.fit(rows, 2.0 * one_vs_rest(targets).T - 1)
    return margins_by_label(np.atleast_2d(ridge.coef_).T)


def _bayes_weights(rows: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """The log of each term's share within each label, centred. Each label is smoothed in proportion to its size."""
    by_label = rows.T @ np.eye(targets.max() + 1)[targets]
    sizes = by_label.sum(axis=0) + 1
    logs = np.log(by_label / sizes + _SMOOTHING / sizes.mean())
    return logs - logs.mean(axis=1, keepdims=True)


def _view(about: str, extractor: type[TermExtractor], terms: str) -> View[NgramBlocks]:
    reveals = f"{terms}, though none that fewer than {FEWEST_AUTHORS} authors used"
    return View(about, extractor, TermHead, reveals=reveals, skips_duplicates=True)


NAME_CHARACTERS = _view("The characters of the name or handle.", NameExtractor, "runs of up to 5 characters of names")
BIO_WORDS = _view("The words of the bio.", BioExtractor, "single words of bios")
