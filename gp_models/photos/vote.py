"""The vote of Martinc et al., section 4.2: an author is given the gender of most faces in their photos."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gp_models.core.author import FEMALE, MALE, Author
from gp_models.pretrained.photos import OK, PhotoResult


@dataclass(frozen=True)
class FaceCounts:
    """One entry per author: their photos, how many of those are unusable, and the faces found."""

    photos: np.ndarray
    unusable: np.ndarray
    female: np.ndarray
    male: np.ndarray

    @classmethod
    def of(cls, authors: Sequence[Author], results: Mapping[str, PhotoResult]) -> Self:
        own = [[results[photo] for photo in author.photos] for author in authors]
        return cls(
            np.array([len(photos) for photos in own], int),
            np.array([sum(photo.status != OK for photo in photos) for photos in own], int),
            np.array([sum(photo.female for photo in photos) for photos in own], int),
            np.array([sum(photo.male for photo in photos) for photos in own], int),
        )

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.photos[rows], self.unusable[rows], self.female[rows], self.male[rows])

    @property
    def total(self) -> np.ndarray:
        return self.female + self.male


def vote(faces: FaceCounts, tie_is_male: bool) -> np.ndarray:
    """A label per author, or "". The paper's "male" for no face or a tie applies to authors with photos."""
    tie = np.where((faces.photos > 0) & tie_is_male, MALE, "")
    return np.select([faces.female > faces.male, faces.male > faces.female], [FEMALE, MALE], tie)
