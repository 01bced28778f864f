"""A stack over the text, the faces and the whole photos. An author may lack any of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gp_models.core.author import FEMALE, MALE
from gp_models.core.logit import Term, centred_log, fit_weights, intercepts, log_loss, softmax
from gp_models.core.ridge import Ridge
from gp_models.photos.scenes import Scenes
from gp_models.photos.vote import FaceCounts
from gp_models.stacking.fusion import Answers, Evidence, likeliest
from gp_models.stacking.split import cross_fit

FEWEST_PER_LABEL = 25
# The gain in log-likelihood that useless photos reach in about one corpus of a thousand. Below it, the photos
# could only add noise to the text's answer.
_LEAST_GAIN = 8.0


def can_learn(scenes: Scenes, targets: np.ndarray, leaders: np.ndarray) -> bool:
    """Whether two labels have enough authors with usable photos. Those with one leader count once."""
    independent = targets[np.unique(leaders[scenes.counts > 0])]
    return bool(np.sort(np.bincount(independent, minlength=2))[-2] >= FEWEST_PER_LABEL)


def photo_features(faces: FaceCounts, scene_scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """[authors, labels, features]. The faces come twice: as counts, and levelled off, since they repeat a person."""
    towards_female = ((classes == FEMALE) * 1.0 - (classes == MALE)) / 2
    lead, ratio = faces.female - faces.male, (faces.female + 1) / (faces.male + 1)
    by_faces = [np.outer(each, towards_female) for each in (lead / np.sqrt(faces.total + 1), np.log(ratio))]
    return np.stack([*by_faces, scene_scores], axis=2)


@dataclass(frozen=True)
class PhotoStack:
    """Weights for the photos `alone`, and for them `beside` the text, whose own weight comes last."""

    alone: np.ndarray
    beside: np.ndarray

    @classmethod
    def fit(cls, text: np.ndarray, photos: np.ndarray, targets: np.ndarray) -> Self:
        """On authors who have photos."""

        def terms(features: np.ndarray) -> list[Term]:
            # More women in the photos never speaks for a man: on a small corpus, such a weight would be chance.
            return [Term(features, 3.0, least=0), Term(intercepts(*features.shape[:2]), 1.0)]

        alone = np.concatenate(fit_weights(terms(photos), targets))
        both = ~np.isnan(text[:, 0])
        text, photos, targets = text[both], photos[both], targets[both]
        by_text = Term(centred_log(text)[:, :, None], 0.3, expected=1.0, least=0)
        stack = cls(alone, np.concatenate(fit_weights([*terms(photos), by_text], targets)))
        gain = log_loss(text, targets) - log_loss(stack.combined(text, photos), targets)
        return stack if gain >= _LEAST_GAIN else cls(alone, np.append(np.zeros_like(alone), 1.0))

    def photos(self, photos: np.ndarray) -> np.ndarray:
        return softmax(_logits(photos, self.alone))

    def combined(self, text: np.ndarray, photos: np.ndarray) -> np.ndarray:
        together = softmax(_logits(photos, self.beside[:-1]) + self.beside[-1] * centred_log(text))
        return np.where(np.isnan(text), self.photos(photos), together)


def _logits(photos: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return photos @ weights[: photos.shape[2]] + weights[photos.shape[2] :]


@dataclass(frozen=True)
class LearnedFusion:
    scene_head: Ridge
    stack: PhotoStack

    def decide(self, evidence: Evidence, scenes: Scenes, classes: np.ndarray, prior: np.ndarray) -> Answers:
        photos = photo_features(evidence.faces, scenes.scores(self.scene_head), classes)
        views = self.stack.photos(photos), self.stack.combined(evidence.text, photos)
        return _answers(evidence, scenes, *views, classes, prior)

    @classmethod
    def cross_fit(
        cls, evidence: Evidence, scenes: Scenes, targets: np.ndarray, folds: np.ndarray, classes: np.ndarray
    ) -> tuple[Self, Answers]:
        """The fusion of all authors, and each one's answer from a fusion that was fitted without their fold."""
        labels, seen, text = len(classes), scenes.counts > 0, evidence.text
        by_scenes = cross_fit(folds, lambda rest, own: scenes[own].scores(scenes[rest].fit_head(targets[rest], labels)))
        photos = photo_features(evidence.faces, by_scenes, classes)

        def fit(rows: np.ndarray) -> PhotoStack:
            return PhotoStack.fit(text[rows & seen], photos[rows & seen], targets[rows & seen])

        def views(rest: np.ndarray, own: np.ndarray) -> np.ndarray:
            stack = fit(rest)
            return np.stack([stack.photos(photos[own]), stack.combined(text[own], photos[own])], axis=1)

        alone, combined = cross_fit(folds, views).transpose(1, 0, 2)
        answers = _answers(evidence, scenes, alone, combined, classes, np.bincount(targets) / len(targets))
        return cls(scenes.fit_head(targets, labels), fit(seen)), answers


def _answers(
    evidence: Evidence, scenes: Scenes, alone: np.ndarray, combined: np.ndarray, classes: np.ndarray, prior: np.ndarray
) -> Answers:
    seen = scenes.counts[:, None] > 0
    by_photos = likeliest(np.where(seen, alone, np.nan), classes)
    return Answers.of(evidence, classes, by_photos, np.where(seen, combined, evidence.text), prior)
