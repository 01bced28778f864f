"""The half of a text view that learns nothing: posts -> characters, tokens and n-gram counts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from upath import UPath

from gp_models.author import UNKNOWN_LANGUAGE, Author
from gp_models.errors import InputError
from gp_models.files import as_path
from gp_models.parameters import FeatureTypes, parse_feature_type
from gp_models.text.ngrams import NgramCounts, count_ngrams
from gp_models.text.normalize import to_document
from gp_models.text.sequences import Sequences, split_chars, split_tokens
from gp_models.text.vectors import WordVectors, read_vectors

Sample = Author | str | Sequence[str]


@dataclass(frozen=True)
class TextFeatures:
    """One row per author. Indexing by rows is cheap, so folds and trials share one extraction."""

    chars: Sequences
    tokens: Sequences
    counts: tuple[NgramCounts, ...]
    vectors: WordVectors | None = None

    def __len__(self) -> int:
        return len(self.chars)

    def __getitem__(self, rows: np.ndarray) -> Self:
        counts = tuple(block[rows] for block in self.counts)
        return replace(self, chars=self.chars[rows], tokens=self.tokens[rows], counts=counts)


@dataclass(eq=False, repr=False)
class TextExtractor(BaseEstimator):
    """A sample is an `Author`, one text or a list of posts. `lang` is the language of bare texts."""

    features: FeatureTypes = "token:1"
    lowercase_tokens: bool = False
    keep_hashtags: bool = False
    mark_post_ends: bool = False
    reverse_arabic: bool = False
    vectors: str | None = None
    lang: str = UNKNOWN_LANGUAGE

    def fit(self, samples: Iterable[Sample], labels: Any = None) -> Self:
        return self

    def fit_transform(self, samples: Iterable[Sample], labels: Any = None) -> TextFeatures:
        """`transform`, with the word vectors that a head starts from. A fitted head has no more use for them."""
        features = self.transform(samples)
        for file in self.files_read(self.lang):
            # No head keeps a word that only one author uses.
            shared = np.flatnonzero(features.tokens.document_frequencies() >= 2)
            return replace(features, vectors=read_vectors(file, features.tokens.terms(shared).to_pylist()))
        return features

    def files_read(self, lang: str) -> list[UPath]:
        """The files that training needs besides the corpus. `{lang}` in a name stands for the language."""
        files = [as_path(self.vectors.replace("{lang}", lang))] if self.vectors else []
        for file in files:
            if not file.is_file():
                raise InputError(f"There is no file {file}. --vectors takes a fastText .vec, .vec.gz or .bin file.")
        return files

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def transform(self, samples: Iterable[Sample]) -> TextFeatures:
        if isinstance(samples, str):
            raise InputError("Expected one sample per author, but got a single text. Put it in a list.")
        authors = [self._as_author(sample) for sample in samples]
        mirrored = np.array([self.reverse_arabic and author.lang == "ar" for author in authors], bool)
        # Reversing the order of the posts here, and the whole document below, reverses each post in place.
        # Tokens are reversed as units, so they keep the spelling that word vectors are listed under.
        documents = [
            to_document(
                author.posts[:: -1 if is_mirrored else 1],
                keep_hashtags=self.keep_hashtags,
                mark_post_ends=self.mark_post_ends,
            )
            for author, is_mirrored in zip(authors, mirrored, strict=True)
        ]
        chars, tokens = split_chars(documents), split_tokens(documents)
        chars.reverse_in_place(mirrored)
        tokens.reverse_in_place(mirrored)
        lowercased = tokens.lowercased()
        sources = {"char": (chars, ""), "token": (lowercased, " ")}
        counts = tuple(
            count_ngrams(sources[unit][0], shortest, longest, sources[unit][1])
            for unit, shortest, longest in map(parse_feature_type, self.features.split("+"))
        )
        return TextFeatures(chars, lowercased if self.lowercase_tokens else tokens, counts)

    def _as_author(self, sample: Sample) -> Author:
        if isinstance(sample, Author):
            return sample
        posts = tuple(sample) if isinstance(sample, Iterable) and not isinstance(sample, str) else (sample,)
        if not all(isinstance(post, str) for post in posts):
            raise InputError(f"Expected a text or a list of posts as a sample, but got {sample!r:.60}.")
        return Author("", self.lang, posts)
