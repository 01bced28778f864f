"""The `faces` view: how many faces in an author's photos appear female, and how many male."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gp_models.core.author import FEMALE, MALE, Author
from gp_models.pretrained.outputs import PhotoResults, Pretrained
from gp_models.pretrained.photos import OK
from gp_models.view import PHOTOS, ArrayFeatures, Extractor, Head, View


@dataclass(frozen=True)
class FaceCounts(ArrayFeatures):
    """One entry per author: their photos, how many of those are unusable, and the faces found."""

    photos: np.ndarray
    unusable: np.ndarray
    female: np.ndarray
    male: np.ndarray

    @classmethod
    def of(cls, authors: Sequence[Author], results: PhotoResults) -> Self:
        counts = np.zeros((len(authors), 4), int)
        for row, author in enumerate(authors):
            for photo in map(results.__getitem__, author.photos):
                counts[row] += 1, photo.status != OK, photo.female, photo.male
        return cls(*counts.T)

    @property
    def total(self) -> np.ndarray:
        return self.female + self.male


@dataclass
class FacesExtractor(Extractor[FaceCounts]):
    source = PHOTOS

    def extract(self, authors: Sequence[Author], pretrained: Pretrained) -> FaceCounts:
        return FaceCounts.of(authors, pretrained.photos)

    def evidence(self, authors: Sequence[Author], features: FaceCounts) -> np.ndarray:
        return features.photos - features.unusable


@dataclass
class FacesHead(Head[FaceCounts]):
    """It needs no training, and says nothing of other labels than female and male."""

    def scores(self, features: FaceCounts) -> np.ndarray:
        towards_female = ((self.classes_ == FEMALE) * 1.0 - (self.classes_ == MALE)) / 2
        lead = (features.female - features.male) / np.sqrt(features.total + 1)
        # The log ratio saturates, since many faces may show one person.
        log_ratio = np.log((features.female + 1) / (features.male + 1))
        return np.dstack([np.outer(lead, towards_female), np.outer(log_ratio, towards_female)])


FACES = View("The apparent gender of the faces in the photos.", FacesExtractor, FacesHead)
