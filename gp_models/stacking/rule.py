"""The face vote and the fusion rule of Martinc et al., sections 4.2 and 4.3: the one alternative to learned fusion."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveInt

from gp_models.core.author import FEMALE, MALE
from gp_models.photos.faces_view import FaceCounts
from gp_models.stacking.answers import Answers, Evidence, likeliest
from gp_models.view import PHOTOS

_ROUNDING = 1e-9


def vote(faces: FaceCounts, tie_is_male: bool) -> np.ndarray:
    """The gender of most faces, or "". The paper's "male" for no face or a tie applies to authors with photos."""
    tie = np.where((faces.photos > 0) & tie_is_male, MALE, "")
    return np.select([faces.female > faces.male, faces.male > faces.female], [FEMALE, MALE], tie)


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

    def decide(
        self, evidence: Evidence, classes: np.ndarray, prior: np.ndarray, fused: np.ndarray | None = None
    ) -> Answers:
        """`fused` are the probabilities from text, name and bio together, which then stand in for the text's."""
        faces, probabilities = evidence.faces, (evidence.text if fused is None else fused).copy()
        # Faces say nothing about a model's other labels.
        can_vote = FEMALE in classes and MALE in classes
        by_photos = np.where(can_vote, vote(faces, self.tie == "male"), "")

        majority = np.maximum(faces.female, faces.male)
        has_majority = can_vote & (faces.female != faces.male)
        clear_photos = (faces.total >= self.min_faces) & (majority >= self.agreement * faces.total - _ROUNDING)
        sureness = (probabilities if evidence.uncalibrated is None else evidence.uncalibrated).max(axis=1)
        is_unclear = np.isnan(probabilities[:, 0]) | (sureness <= 0.5 + self.text_band + _ROUNDING)
        photos_decide = has_majority & is_unclear & (clear_photos | ~evidence.has_text)

        # The probabilities must agree with the answer, so an overruled text gives way to the smoothed vote.
        overruled = photos_decide & (by_photos != likeliest(probabilities, classes))
        shares = np.outer(faces.female + 1, classes == FEMALE) + np.outer(faces.male + 1, classes == MALE)
        probabilities[overruled] = shares[overruled] / shares[overruled].sum(axis=1, keepdims=True)
        evidence = replace(evidence, other_sources=np.where(overruled, PHOTOS, evidence.other_sources))
        return replace(Answers.of(evidence, classes, by_photos, probabilities, prior), by_vote=overruled)
