"""`ensemble`: `ngram`'s members, and two more on a pretrained encoder's view of the posts."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from pydantic import PositiveInt

from gp_models.core.author import Author
from gp_models.core.head import contests
from gp_models.core.ridge import Ridge
from gp_models.errors import InputError
from gp_models.pretrained.encoders import Embed, Embeddings, EncoderSettings, LocalEmbedder
from gp_models.text.features.extract import PostNgramExtractor
from gp_models.text.features.ngrams import NgramBlocks
from gp_models.text.linear.view import NgramHead

# The second member is a centroid, like those of the n-grams.
_PENALTIES = (0.3, 30.0)
_MIXES = np.diag([0.7, 0.25])


@dataclass(frozen=True)
class EnsembleFeatures(NgramBlocks):
    embeddings: Embeddings

    def __getitem__(self, rows: np.ndarray) -> Self:
        embeddings = replace(self.embeddings, vectors=self.embeddings.vectors[rows])
        return replace(super().__getitem__(rows), embeddings=embeddings)


@dataclass(eq=False, repr=False)
class EnsembleExtractor(PostNgramExtractor):
    encoder: str = "auto"
    encoder_layers: PositiveInt = 6

    def encoder_settings(self) -> EncoderSettings:
        return EncoderSettings.of(self.encoder, self.encoder_layers, self.lang)

    def using(self, embed: Embed) -> Self:
        self._embed = embed
        return self

    def variants(self, features: EnsembleFeatures, authors: list[Author]) -> EnsembleFeatures:
        """They keep the author's own embedding, since encoding each anew would take a minute."""
        return EnsembleFeatures(super()._extract(authors).blocks, features[np.zeros(len(authors), int)].embeddings)

    def _extract(self, authors: list[Author]) -> EnsembleFeatures:
        if not hasattr(self, "_embed"):
            self.using(LocalEmbedder())
        return EnsembleFeatures(super()._extract(authors).blocks, self._embed(self.encoder_settings(), authors))


@dataclass(eq=False, repr=False)
class EnsembleHead(NgramHead):
    def fit(self, features: Any, labels: Any) -> Self:
        sides, embeddings = contests(self._fit_classes(len(features), labels)), features.embeddings
        self.encoder_, self.ridges_ = embeddings.identity, Ridge.fit_each(embeddings.vectors, sides, _PENALTIES)
        return super().fit(features, labels)

    @property
    def members(self) -> list[str]:
        return [*super().members, *["encoder"] * len(_PENALTIES)]

    def mixes(self, members: int) -> np.ndarray:
        return np.hstack([super().mixes(members - len(_PENALTIES)), _MIXES])

    def scores(self, features: Any) -> np.ndarray:
        by_ngrams = super().scores(features)
        if features.embeddings.identity != self.encoder_:
            raise InputError("The encoder's files are not those that this model was trained with. Check --weights.")
        return np.dstack([by_ngrams, *(ridge.scores(features.embeddings.vectors) for ridge in self.ridges_)])
