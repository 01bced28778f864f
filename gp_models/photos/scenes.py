"""The whole-photo view: what an author's photos show, pooled over all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gp_models.core.author import Author
from gp_models.core.ridge import Ridge
from gp_models.pretrained.photos import SCENE_SIZE, PhotoResult

# The mean of few photos is noisy, so its score is drawn towards zero as if this many more had said nothing.
_SILENT_PHOTOS = 2


@dataclass(frozen=True)
class Scenes:
    """Each author's mean CLIP embedding, and the number of photos behind it."""

    means: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, authors: Sequence[Author], results: Mapping[str, PhotoResult]) -> Self:
        means, counts = np.zeros((len(authors), SCENE_SIZE), np.float32), np.zeros(len(authors), int)
        for row, author in enumerate(authors):
            vectors = [vector for photo in author.photos if (vector := results[photo].scene_vector) is not None]
            if vectors:
                means[row], counts[row] = np.mean(vectors, axis=0, dtype=np.float32), len(vectors)
        return cls(means, counts)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.means[rows], self.counts[rows])

    def fit_head(self, targets: np.ndarray, labels: int) -> Ridge:
        seen = self.counts > 0
        return Ridge.fit(self.means[seen], targets[seen] == np.arange(labels)[:, None])

    def scores(self, head: Ridge) -> np.ndarray:
        return head.scores(self.means) * (self.counts / (self.counts + _SILENT_PHOTOS))[:, None]
