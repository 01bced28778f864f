"""One language's model: its heads, and all that was fitted on their out-of-fold scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gp_models.core.author import Author
from gp_models.core.head import member_scores
from gp_models.estimates.likeness import WordProfile
from gp_models.estimates.reference import Reference
from gp_models.photos.vote import FaceCounts
from gp_models.stacking.calibration import Calibration
from gp_models.stacking.fusion import Evidence
from gp_models.stacking.learned_fusion import LearnedFusion
from gp_models.text.features.usable import count_signs, known_scripts, usable_lengths, why_unusable


@dataclass(frozen=True)
class SecondLevel:
    """Without a `fusion`, the rule is used."""

    calibration: Calibration
    scripts: list[str]
    fusion: LearnedFusion | None
    reference: Reference
    profile: WordProfile


@dataclass(frozen=True)
class Reading:
    """What the text says of each author. Where its usable length is 0, the probabilities are NaN for a `reason`."""

    probabilities: np.ndarray
    uncalibrated: np.ndarray
    lengths: np.ndarray
    reasons: np.ndarray

    def evidence(self, faces: FaceCounts, keep_labels: bool) -> Evidence:
        return Evidence(self.probabilities, faces, self.reasons, self.uncalibrated if keep_labels else None)


@dataclass
class LanguageModel:
    """The heads' probabilities are averaged. `prior` has the labels' training shares. Format 1 has no second level."""

    heads: list[Any]
    classes: np.ndarray
    prior: np.ndarray
    level: SecondLevel | None = None

    def calibration(self, head: Any) -> Calibration:
        if self.level:
            return self.level.calibration
        return Calibration.untrained(head.mixes(len(head.members)), len(self.classes))

    def read(self, authors: Sequence[Author], features: Any) -> Reading:
        signs = count_signs(authors)
        lengths = usable_lengths(signs, self.level.scripts if self.level else known_scripts(signs, least_share=0))
        calibrated, own = [], []
        for head in self.heads:
            scores = member_scores(head, features, self.classes)
            calibrated.append(self.calibration(head).probabilities(scores, lengths))
            own.append(head.own_probabilities(scores))
        return Reading(
            np.mean(calibrated, axis=0), np.mean(own, axis=0), lengths, why_unusable(authors, signs, lengths)
        )

    def shares(self, given: Mapping[str, float]) -> np.ndarray:
        """A share per label. Those not `given` divide the rest as they did in training."""
        shares, is_given = (
            np.array([given.get(label, 0.0) for label in self.classes]),
            np.isin(self.classes, list(given)),
        )
        shares[~is_given] = (1 - sum(given.values())) * self.prior[~is_given] / self.prior[~is_given].sum()
        return shares / shares.sum()
