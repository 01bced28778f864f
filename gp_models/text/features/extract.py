"""The half of a text view that learns nothing: posts -> characters, tokens and n-gram counts."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
from upath import UPath

from gp_models.core.author import UNKNOWN_LANGUAGE, Author
from gp_models.core.estimator_base import Estimator
from gp_models.core.parameters import FeatureTypes
from gp_models.errors import InputError
from gp_models.pretrained.encoders import Embed, EncoderSettings
from gp_models.system.files import as_path
from gp_models.text.features.ngrams import NgramBlocks
from gp_models.text.features.normalize import fold_lithuanian, join_posts, with_placeholders
from gp_models.text.features.sequences import TOKEN_PATTERN, WEKA_TOKEN_PATTERN, Sequences, split_chars, split_tokens
from gp_models.text.features.vectors import WordVectors, read_vectors

Sample = Author | str | Sequence[str]


@dataclass(eq=False, repr=False)
class Extractor(Estimator, ABC):
    """A sample is an `Author`, one text or a list of posts. `lang` is the language of bare texts.

    The result has a row per sample and can be indexed by rows, so folds and trials share one extraction.
    """

    features: FeatureTypes = "token:1"
    fold_diacritics: bool = False
    lang: str = UNKNOWN_LANGUAGE

    @abstractmethod
    def _extract(self, authors: list[Author]) -> Any: ...

    def fit(self, samples: Iterable[Sample], labels: Any = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def transform(self, samples: Iterable[Sample]) -> Any:
        return self._extract(self.authors(samples))

    def authors(self, samples: Iterable[Sample]) -> list[Author]:
        # Going through one of these gives characters or column names.
        if isinstance(samples, str | Mapping) or hasattr(samples, "columns"):
            raise InputError(
                f"Expected a list or a column with a sample per author, but got a {type(samples).__name__}."
            )
        return [each if isinstance(each, Author) else Author("", self.lang, cast(Any, each)) for each in samples]

    def fit_transform(self, samples: Iterable[Sample], labels: Any = None) -> Any:
        return self.transform(samples)

    def files_read(self, lang: str) -> list[UPath]:
        """The files that training needs besides the corpus."""
        return []

    def encoder_settings(self) -> EncoderSettings | None:
        """The pretrained encoder that it needs for its language."""
        return None

    def using(self, embed: Embed) -> Self:
        """The same extractor, with this source of an encoder's embeddings."""
        return self

    def variants(self, features: Any, authors: list[Author]) -> Any:
        """The features of many small variants of the one author of `features`."""
        return self.transform(authors)

    def _join(self, posts: Sequence[str], mark_post_ends: bool = False) -> str:
        text = join_posts(posts, mark_post_ends=mark_post_ends)
        return fold_lithuanian(text) if self.fold_diacritics else text


@dataclass(eq=False, repr=False)
class NgramExtractor(Extractor):
    """N-gram counts alone. The defaults are WEKA's: the text as it is, and no punctuation among the tokens."""

    lowercase: bool = False
    placeholders: bool = False
    punctuation_tokens: bool = False

    def _extract(self, authors: list[Author]) -> NgramBlocks:
        documents = [self._join(author.posts) for author in authors]
        if self.placeholders:
            documents = [with_placeholders(text, keep_hashtags=True) for text in documents]
        if self.lowercase:
            documents = [text.lower() for text in documents]
        pattern = TOKEN_PATTERN if self.punctuation_tokens else WEKA_TOKEN_PATTERN
        return NgramBlocks.count(
            self.features, lambda: split_chars(documents), lambda: split_tokens(documents, pattern)
        )


@dataclass(eq=False, repr=False)
class PostNgramExtractor(Extractor):
    """`ngram`'s counts: with placeholders and marked post ends, and tokens in lower case."""

    features: FeatureTypes = "token:1+token:2+char:1-3+lower:4-5"

    def _extract(self, authors: list[Author]) -> Any:
        documents = [with_placeholders(self._join(author.posts, True), keep_hashtags=True) for author in authors]
        return NgramBlocks.count(
            self.features, lambda: split_chars(documents), lambda: split_tokens(documents).lowercased()
        )


@dataclass(frozen=True)
class TextFeatures:
    chars: Sequences
    tokens: Sequences
    ngrams: NgramBlocks
    vectors: WordVectors | None = None

    def __len__(self) -> int:
        return len(self.chars)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, chars=self.chars[rows], tokens=self.tokens[rows], ngrams=self.ngrams[rows])


@dataclass(eq=False, repr=False)
class TextExtractor(Extractor):
    """The network's three inputs. Token n-grams are always lower case, and the word sequence on request."""

    lowercase_tokens: bool = False
    keep_hashtags: bool = False
    mark_post_ends: bool = False
    reverse_arabic: bool = False
    vectors: str | None = None

    def fit_transform(self, samples: Iterable[Sample], labels: Any = None) -> TextFeatures:
        """`transform`, with the word vectors that a head starts from. A fitted head has no more use for them."""
        features = self.transform(samples)
        if not self.vectors:
            return features
        # No head keeps a word that only one author uses.
        shared = features.tokens.terms(np.flatnonzero(features.tokens.document_frequencies() >= 2))
        return replace(features, vectors=read_vectors(self.files_read(self.lang)[0], shared.to_pylist()))

    def files_read(self, lang: str) -> list[UPath]:
        files = [as_path(self.vectors.replace("{lang}", lang))] if self.vectors else []
        for file in files:
            if not file.is_file():
                raise InputError(f"There is no file {file}. --vectors takes a fastText .vec, .vec.gz or .bin file.")
        return files

    def _extract(self, authors: list[Author]) -> TextFeatures:
        mirrored = np.array([self.reverse_arabic and author.lang == "ar" for author in authors], bool)
        # Reversing the order of the posts here, and the whole document below, reverses each post in place.
        # Tokens are reversed as units, so they keep the spelling that word vectors are listed under.
        posts = (author.posts[:: -1 if flip else 1] for author, flip in zip(authors, mirrored, strict=True))
        joined = (self._join(own, self.mark_post_ends) for own in posts)
        documents = [with_placeholders(text, keep_hashtags=self.keep_hashtags) for text in joined]
        chars, tokens = split_chars(documents), split_tokens(documents)
        chars.reverse_in_place(mirrored)
        tokens.reverse_in_place(mirrored)
        lowercased = tokens.lowercased()
        ngrams = NgramBlocks.count(self.features, lambda: chars, lambda: lowercased)
        return TextFeatures(chars, lowercased if self.lowercase_tokens else tokens, ngrams)
