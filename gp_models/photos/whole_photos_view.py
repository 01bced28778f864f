"""The `whole_photos` view: a ridge classifier on what an author's photos show, pooled over all of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gp_models.core.author import Author
from gp_models.core.ridge import Ridge
from gp_models.pretrained.outputs import Pretrained
from gp_models.pretrained.photos import SCENE_SIZE
from gp_models.view import PHOTOS, ArrayFeatures, Extractor, Head, View

# The mean of few photos is noisy, so its score is shrunk towards zero by this many pseudo-counts.
_SILENT_PHOTOS = 2


@dataclass(frozen=True)
class Scenes(ArrayFeatures):
    """Each author's mean CLIP embedding, and the number of photos behind it."""

    means: np.ndarray
    counts: np.ndarray


@dataclass
class ScenesExtractor(Extractor[Scenes]):
    source = PHOTOS

    def extract(self, authors: Sequence[Author], pretrained: Pretrained) -> Scenes:
        means, counts = np.zeros((len(authors), SCENE_SIZE), np.float32), np.zeros(len(authors), int)
        for row, author in enumerate(authors):
            results = map(pretrained.photos.__getitem__, author.photos)
            if vectors := [result.scene_vector for result in results if result.scene]:
                means[row], counts[row] = np.mean(vectors, axis=0, dtype=np.float32), len(vectors)
        return Scenes(means, counts)

    def evidence(self, authors: Sequence[Author], features: Scenes) -> np.ndarray:
        return features.counts


@dataclass
class ScenesHead(Head[Scenes]):
    def learn(self, features: Scenes, targets: np.ndarray) -> None:
        self.ridge_ = Ridge.fit(features.means, targets == np.unique(targets)[:, None])

    def scores(self, features: Scenes) -> np.ndarray:
        shrinkage = features.counts / (features.counts + _SILENT_PHOTOS)
        return (self.ridge_.scores(features.means) * shrinkage[:, None])[:, :, None]


WHOLE_PHOTOS = View("What the photos show as a whole.", ScenesExtractor, ScenesHead)
