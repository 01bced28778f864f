"""Posts -> the network's three inputs: characters, tokens and n-gram counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from upath import UPath

from gp_models.core.author import Author
from gp_models.core.settings import FeatureTypes
from gp_models.errors import InputError
from gp_models.pretrained.outputs import Pretrained
from gp_models.shards.terms import CommonTerms, TermSource
from gp_models.system.files import as_path
from gp_models.text.features.extractors import CountingExtractor
from gp_models.text.features.ngrams import NgramBlocks
from gp_models.text.features.normalize import with_placeholders
from gp_models.text.features.sequences import Sequences, split_chars, split_tokens
from gp_models.text.features.vectors import WordVectors, read_vectors

CHARS, TOKENS = "chars", "tokens"


@dataclass(frozen=True)
class NetworkFeatures:
    chars: Sequences
    tokens: Sequences
    ngrams: NgramBlocks

    def __len__(self) -> int:
        return len(self.chars)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, chars=self.chars[rows], tokens=self.tokens[rows], ngrams=self.ngrams[rows])

    def term_sources(self) -> Mapping[str, TermSource]:
        return {CHARS: self.chars, TOKENS: self.tokens, **self.ngrams.term_sources()}

    def as_shard(self) -> Self:
        return replace(self, ngrams=self.ngrams.as_shard())


@dataclass
class NetworkExtractor(CountingExtractor[NetworkFeatures]):
    """Token n-grams are always in lower case, and the word sequence with `lowercase_tokens`."""

    features: FeatureTypes = "token:1+char:3-4"
    lowercase_tokens: bool = True
    keep_hashtags: bool = True
    mark_post_ends: bool = True
    reverse_arabic: bool = False
    vectors: str | None = None

    def extract(self, authors: Sequence[Author], pretrained: Pretrained) -> NetworkFeatures:
        mirrored = np.array([self.reverse_arabic and author.lang == "ar" for author in authors], bool)
        # Reversing the order of the posts here, and the whole document below, reverses each post in place.
        # Tokens are reversed as units, so they keep the spelling that word vectors are listed under.
        feeds = (author.posts[:: -1 if flip else 1] for author, flip in zip(authors, mirrored, strict=True))
        joined = (self.document(posts, self.mark_post_ends) for posts in feeds)
        documents = [with_placeholders(text, keep_hashtags=self.keep_hashtags) for text in joined]
        chars, tokens = split_chars(documents), split_tokens(documents)
        chars.reverse_in_place(mirrored)
        tokens.reverse_in_place(mirrored)
        lowercased = tokens.lowercased()
        ngrams = NgramBlocks.of(self.features, lambda: chars, lambda: lowercased)
        return NetworkFeatures(chars, lowercased if self.lowercase_tokens else tokens, ngrams)

    def extract_for_training(self, authors: Sequence[Author], pretrained: Pretrained) -> NetworkFeatures:
        features = self.extract(authors, pretrained)
        return replace(features, ngrams=features.ngrams.counted())

    def extras(self, common_terms: Mapping[str, CommonTerms]) -> WordVectors | None:
        """The word vectors that a head starts from. A fitted head has no more use for them."""
        return read_vectors(self.files_read()[0], common_terms[TOKENS].spellings.to_pylist()) if self.vectors else None

    def files_read(self) -> list[UPath]:
        if not self.vectors:
            return []
        if not (file := as_path(self.vectors.replace("{lang}", self.lang))).is_file():
            raise InputError(f"There is no file {file}. `vectors=` takes a fastText .vec, .vec.gz or .bin file.")
        return [file]
