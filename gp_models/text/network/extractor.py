"""Posts -> the network's three inputs: characters, tokens and n-gram counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
from upath import UPath

from gp_models.core.author import Author
from gp_models.core.settings import FeatureTypes
from gp_models.errors import InputError
from gp_models.pretrained.outputs import Pretrained
from gp_models.system.files import as_path
from gp_models.text.features.extractors import CountingExtractor
from gp_models.text.features.ngrams import NgramBlocks
from gp_models.text.features.normalize import with_placeholders
from gp_models.text.features.sequences import Sequences, split_chars, split_tokens
from gp_models.text.features.vectors import WordVectors, read_vectors


@dataclass(frozen=True)
class NetworkFeatures:
    chars: Sequences
    tokens: Sequences
    ngrams: NgramBlocks
    vectors: WordVectors | None = None

    def __len__(self) -> int:
        return len(self.chars)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, chars=self.chars[rows], tokens=self.tokens[rows], ngrams=self.ngrams[rows])

    def to_arrow(self) -> pa.Table:
        table = self.ngrams.to_arrow().append_column("chars", self.chars.to_arrow())
        return table.append_column("tokens", self.tokens.to_arrow())

    @classmethod
    def from_arrow(cls, table: pa.Table) -> Self:
        chars, tokens = (Sequences.from_arrow(table[name].combine_chunks()) for name in ("chars", "tokens"))
        return cls(chars, tokens, NgramBlocks.from_arrow(table.drop_columns(["chars", "tokens"])))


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
        ngrams = NgramBlocks.count(self.features, lambda: chars, lambda: lowercased)
        return NetworkFeatures(chars, lowercased if self.lowercase_tokens else tokens, ngrams)

    def extract_for_training(self, authors: Sequence[Author], pretrained: Pretrained) -> NetworkFeatures:
        """With the word vectors that a head starts from. A fitted head has no more use for them."""
        features = self.extract(authors, pretrained)
        if not self.vectors:
            return features
        # No head keeps a word that only one author uses.
        shared = features.tokens.terms(np.flatnonzero(features.tokens.document_frequencies() >= 2))
        return replace(features, vectors=read_vectors(self.files_read()[0], shared.to_pylist()))

    def files_read(self) -> list[UPath]:
        if not self.vectors:
            return []
        if not (file := as_path(self.vectors.replace("{lang}", self.lang))).is_file():
            raise InputError(f"There is no file {file}. `vectors=` takes a fastText .vec, .vec.gz or .bin file.")
        return [file]
