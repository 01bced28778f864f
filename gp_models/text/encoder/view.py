"""The `encoder` view: ridge classifiers on a frozen pretrained encoder's embedding of the posts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from gp_models.core.author import UNKNOWN_LANGUAGE, Author
from gp_models.core.logit import one_vs_rest
from gp_models.core.ridge import Ridge
from gp_models.errors import InputError
from gp_models.pretrained.encoders import EncoderSettings
from gp_models.pretrained.outputs import Pretrained
from gp_models.shards.rows import Shards
from gp_models.text.features.extractors import TextExtractor
from gp_models.view import ArrayFeatures, Head, View

# The second is so strong that it leaves about the difference of the labels' means, like `ngram`'s centroids.
_PENALTIES = (0.3, 30.0)


@dataclass(frozen=True)
class Embeddings(ArrayFeatures):
    """`encoders` has the identity of the weights behind each vector."""

    vectors: np.ndarray
    encoders: np.ndarray


@dataclass
class EncoderExtractor(TextExtractor[Embeddings]):
    lang: str = UNKNOWN_LANGUAGE
    encoder: str = "auto"
    encoder_layers: PositiveInt = 6

    def encoder_settings(self) -> EncoderSettings:
        return EncoderSettings.of(self.encoder, self.encoder_layers, self.lang)

    def extract(self, authors: Sequence[Author], pretrained: Pretrained) -> Embeddings:
        settings = self.encoder_settings()
        if pretrained.embed:
            vectors = pretrained.embed(settings, authors)
        else:
            # Imported late, since it brings torch.
            from gp_models.text.encoder.embedder import load_embedder

            vectors = load_embedder(settings, pretrained.weights).embed([author.posts for author in authors])
        return Embeddings(vectors, np.full(len(authors), settings.identity(pretrained.weights)))

    def extract_variants(self, variants: Sequence[Author], original: Embeddings, pretrained: Pretrained) -> Embeddings:
        """They keep the author's embedding, since encoding each anew would take a minute."""
        return original[np.zeros(len(variants), int)]


@dataclass
class EncoderHead(Head[Embeddings]):
    streams = True

    def learn_from_shards(self, features: Shards[Embeddings], targets: np.ndarray) -> None:
        first, positives = features.load(np.arange(1)), one_vs_rest(targets)
        self.encoder_ = str(first.encoders[0])
        # The smaller of two systems is solved: with a row per author, or with a row per dimension.
        if len(features) <= first.vectors.shape[1]:
            self.ridges_ = Ridge.fit_per_penalty(features.gather(lambda shard: shard.vectors), positives, _PENALTIES)
        else:
            batches = ((shard.vectors, positives[:, rows]) for rows, shard in features)
            self.ridges_ = Ridge.fit_on_batches(batches, _PENALTIES)

    def scores(self, features: Embeddings) -> np.ndarray:
        if (features.encoders != self.encoder_).any():
            raise InputError("The encoder's files are not those that this model was trained with. Check `weights=`.")
        return np.dstack([ridge.scores(features.vectors) for ridge in self.ridges_])

    @property
    def members(self) -> list[str]:
        return [""] * len(_PENALTIES)

    @staticmethod
    def blends(members: int) -> np.ndarray:
        """On the scale of `ngram`'s, to which `ensemble` adds them."""
        return np.diag([0.7, 0.25])


ENCODER = View(
    "Linear models on a pretrained encoder's reading of the posts.",
    EncoderExtractor,
    EncoderHead,
    stacked=True,
    copies=1500,
    space="encoder",
    reveals="weights on an encoder's output, and no author's embedding",
)
