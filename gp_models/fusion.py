"""Text scores and face counts -> one answer per author, by the rule of Martinc et al., section 4.3."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt

from gp_models.author import FEMALE, MALE
from gp_models.photos.vote import FaceCounts, vote

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Evidence:
    """What the views say of each author. `text` has a column per label, and is NaN for one without text."""

    text: np.ndarray
    faces: FaceCounts

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.text[rows], self.faces[rows])


@dataclass(frozen=True)
class Answers:
    """Each view's label per author, "" where it is undetermined, and the probabilities behind `combined`."""

    text: np.ndarray
    photos: np.ndarray
    combined: np.ndarray
    probabilities: np.ndarray
    notes: np.ndarray


@dataclass(frozen=True)
class RuleFusion:
    """The photos decide if they are clear and the text is not. The defaults are the paper's thresholds.

    The text is unclear while its top probability is at most `0.5 + text_band`. The photos are clear with
    at least `min_faces` faces, of which the share `agreement` have one gender.
    """

    text_band: Annotated[float, Field(ge=0, le=0.5)] = 0.2
    min_faces: PositiveInt = 2
    agreement: Annotated[float, Field(ge=0.5, le=1)] = 1.0
    tie: Literal["undetermined", "male"] = "undetermined"

    def decide(self, evidence: Evidence, classes: np.ndarray, prior: np.ndarray) -> Answers:
        faces = evidence.faces
        has_text = ~np.isnan(evidence.text[:, 0])
        probabilities = np.where(has_text[:, None], evidence.text, prior)
        by_text = np.where(has_text, classes[probabilities.argmax(axis=1)], "")
        # Faces say nothing about a model's other labels.
        can_vote = FEMALE in classes and MALE in classes
        by_photos = np.where(can_vote, vote(faces, self.tie == "male"), "")

        majority = np.maximum(faces.female, faces.male)
        has_majority = can_vote & (faces.female != faces.male)
        clear_photos = (faces.total >= self.min_faces) & (majority >= self.agreement * faces.total - _ROUNDING)
        unclear_text = probabilities.max(axis=1) <= 0.5 + self.text_band + _ROUNDING
        photos_decide = has_majority & (~has_text | (clear_photos & unclear_text))
        combined = np.where(photos_decide, by_photos, by_text)

        # The probabilities must agree with the answer, so an overruled text gives way to the smoothed vote.
        overruled = combined != by_text
        shares = np.outer(faces.female + 1, classes == FEMALE) + np.outer(faces.male + 1, classes == MALE)
        probabilities[overruled] = shares[overruled] / shares[overruled].sum(axis=1, keepdims=True)
        notes = np.select(
            [overruled & has_text, overruled, ~has_text & (faces.photos > 0), ~has_text],
            [
                "the photos overruled an unsure text score",
                "no text: answered from the photos",
                "no text, and the photos do not decide",
                "no text and no photos",
            ],
            "",
        )
        return Answers(by_text, by_photos, combined, probabilities, notes)
