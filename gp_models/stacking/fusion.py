"""The views' evidence -> one answer per author, and the rule of Martinc et al., section 4.3, for doing so."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt

from gp_models.core.author import FEMALE, MALE
from gp_models.photos.vote import FaceCounts, vote

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Evidence:
    """What the views say of each author.

    `text` has a probability per label, and is NaN for an author without usable text. `no_text` says why.
    `uncalibrated` is the text's own score, where the rule is to read that instead.
    """

    text: np.ndarray
    faces: FaceCounts
    no_text: np.ndarray | str = "no text"
    uncalibrated: np.ndarray | None = None

    @property
    def has_text(self) -> np.ndarray:
        return ~np.isnan(self.text[:, 0])


@dataclass(frozen=True)
class Answers:
    """Each view's label per author, "" where it is undetermined, and the probabilities behind `combined`."""

    evidence: Evidence
    classes: np.ndarray
    text: np.ndarray
    photos: np.ndarray
    combined: np.ndarray
    probabilities: np.ndarray
    notes: np.ndarray
    # Where the probabilities are the face vote's, which assumes no balance.
    by_vote: np.ndarray | bool = False

    @classmethod
    def of(
        cls, evidence: Evidence, classes: np.ndarray, photos: np.ndarray, probabilities: np.ndarray, prior: np.ndarray
    ) -> Self:
        """`probabilities` are NaN where no view decides."""
        by_text, combined, has_text = (
            likeliest(evidence.text, classes),
            likeliest(probabilities, classes),
            evidence.has_text,
        )
        endings = np.select(
            [has_text, combined != "", evidence.faces.photos > 0],
            ["", ": answered from the photos", ", and the photos do not decide"],
            " and no photos",
        )
        overruled = np.where(combined != by_text, "the photos overruled an unsure text score", "")
        notes = np.where(has_text, overruled, np.strings.add(evidence.no_text, endings))
        return cls(
            evidence, classes, by_text, photos, combined, np.where(np.isnan(probabilities), prior, probabilities), notes
        )

    def with_prior(self, trained: np.ndarray, wanted: np.ndarray) -> Self:
        """For a population whose labels have other shares than the training corpus's."""
        text = reweighted(self.evidence.text, wanted / trained)
        combined = reweighted(self.probabilities, wanted / np.where(np.reshape(self.by_vote, (-1, 1)), 1, trained))
        combined[self.combined == ""] = np.nan
        return self.of(replace(self.evidence, text=text), self.classes, self.photos, combined, wanted)

    def with_confidence(self, least: float) -> Self:
        unsure = (self.combined != "") & (self.probabilities.max(axis=1) < least)
        notes = np.where(unsure, f"confidence below {least:g}", self.notes)
        return replace(self, combined=np.where(unsure, "", self.combined), notes=notes)


def likeliest(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(probabilities[:, 0]), "", classes[np.nan_to_num(probabilities).argmax(axis=1)])


def reweighted(probabilities: np.ndarray, factors: np.ndarray) -> np.ndarray:
    weighted = (probabilities + 1e-300) * factors
    return weighted / weighted.sum(axis=1, keepdims=True)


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
        faces, probabilities = evidence.faces, evidence.text.copy()
        # Faces say nothing about a model's other labels.
        can_vote = FEMALE in classes and MALE in classes
        by_photos = np.where(can_vote, vote(faces, self.tie == "male"), "")

        majority = np.maximum(faces.female, faces.male)
        has_majority = can_vote & (faces.female != faces.male)
        clear_photos = (faces.total >= self.min_faces) & (majority >= self.agreement * faces.total - _ROUNDING)
        sureness = (evidence.text if evidence.uncalibrated is None else evidence.uncalibrated).max(axis=1)
        unclear_text = sureness <= 0.5 + self.text_band + _ROUNDING
        photos_decide = has_majority & (~evidence.has_text | (clear_photos & unclear_text))

        # The probabilities must agree with the answer, so an overruled text gives way to the smoothed vote.
        overruled = photos_decide & (by_photos != likeliest(evidence.text, classes))
        shares = np.outer(faces.female + 1, classes == FEMALE) + np.outer(faces.male + 1, classes == MALE)
        probabilities[overruled] = shares[overruled] / shares[overruled].sum(axis=1, keepdims=True)
        return replace(Answers.of(evidence, classes, by_photos, probabilities, prior), by_vote=overruled)
