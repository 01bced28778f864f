"""The extractors that turn posts into n-gram counts, and the base of all that read text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gp_models.core.author import UNKNOWN_LANGUAGE, Author
from gp_models.core.settings import FeatureTypes
from gp_models.pretrained.outputs import Pretrained
from gp_models.text.features.ngrams import NgramBlocks
from gp_models.text.features.normalize import fold_lithuanian, join_posts, with_placeholders
from gp_models.text.features.sequences import TOKEN_PATTERN, WEKA_TOKEN_PATTERN, split_chars, split_tokens
from gp_models.view import TEXT, Extractor, F


class TextExtractor(Extractor[F]):
    source = TEXT

    def evidence(self, authors: Sequence[Author], features: F) -> np.ndarray:
        return np.array([author.characters * author.has_text for author in authors])


@dataclass
class CountingExtractor(TextExtractor[F]):
    """`features` are the types of n-gram. `lang` is the authors' language."""

    features: FeatureTypes = "token:1"
    fold_diacritics: bool = False
    lang: str = UNKNOWN_LANGUAGE

    def document(self, posts: Sequence[str], mark_post_ends: bool = False) -> str:
        text = join_posts(posts, mark_post_ends=mark_post_ends)
        return fold_lithuanian(text) if self.fold_diacritics else text


class BlockExtractor(CountingExtractor[NgramBlocks]):
    def extract_for_training(self, authors: Sequence[Author], pretrained: Pretrained) -> NgramBlocks:
        return self.extract(authors, pretrained).counted()


@dataclass
class NgramExtractor(BlockExtractor):
    """The defaults are WEKA's: the text as it is, and no punctuation among the tokens."""

    lowercase: bool = False
    placeholders: bool = False
    punctuation_tokens: bool = False

    def extract(self, authors: Sequence[Author], pretrained: Pretrained) -> NgramBlocks:
        documents = [self.document(author.posts) for author in authors]
        if self.placeholders:
            documents = [with_placeholders(text, keep_hashtags=True) for text in documents]
        if self.lowercase:
            documents = [text.lower() for text in documents]
        pattern = TOKEN_PATTERN if self.punctuation_tokens else WEKA_TOKEN_PATTERN
        return NgramBlocks.of(self.features, lambda: split_chars(documents), lambda: split_tokens(documents, pattern))


@dataclass
class PostNgramExtractor(BlockExtractor):
    """`ngram`'s counts: with placeholders and marked post ends, and tokens in lower case."""

    features: FeatureTypes = "token:1+token:2+char:1-3+lower:4-5"

    def extract(self, authors: Sequence[Author], pretrained: Pretrained) -> NgramBlocks:
        documents = [with_placeholders(self.document(author.posts, True), keep_hashtags=True) for author in authors]
        return NgramBlocks.of(
            self.features, lambda: split_chars(documents), lambda: split_tokens(documents).lowercased()
        )
