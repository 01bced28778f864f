"""The stack's last step: the text's probabilities and the other views' scores -> one answer. Any may be absent."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gp_models.core.logit import Term, centred_log, fit_weights, intercepts, log_loss, softmax
from gp_models.stacking.answers import Answers, Evidence, likeliest
from gp_models.view import PHOTOS

# A view joins the stack if this many authors of each of two labels have evidence for it.
FEWEST_PER_LABEL = 25
# The gain in log-likelihood that useless photos reach in about one corpus of a thousand. Below it, the other views
# could only add noise to the text's answer.
_LEAST_GAIN = 8.0


@dataclass(frozen=True)
class OtherScores:
    """The scores of the views that read no text, [authors, labels, members], and each member's source.

    A view that is absent for an author has NaN.
    """

    scores: np.ndarray
    sources: np.ndarray

    @classmethod
    def joined(cls, by_view: Mapping[str, np.ndarray], sources: Mapping[str, str]) -> Self:
        member_sources = [sources[view] for view, scores in by_view.items() for _ in range(scores.shape[2])]
        return cls(np.dstack(list(by_view.values())), np.array(member_sources))

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, scores=self.scores[rows])

    def only(self, source: str) -> Self:
        return replace(self, scores=np.where(self.sources == source, self.scores, np.nan))

    @property
    def is_present(self) -> np.ndarray:
        return ~np.isnan(self.scores[:, 0]).all(axis=1)

    def present_sources(self) -> np.ndarray:
        """What each author has besides text, such as "photos"."""
        present = ~np.isnan(self.scores[:, 0])
        return np.array([" and ".join(dict.fromkeys(self.sources[members])) for members in present])

    def logits(self, weights: np.ndarray) -> np.ndarray:
        """`weights` has one for each member, then an intercept for each label."""
        return np.nan_to_num(self.scores) @ weights[: len(self.sources)] + weights[len(self.sources) :]


@dataclass(frozen=True)
class LearnedFusion:
    """Weights for the other views `alone`, and for them `with_text`, where the text's weight comes last."""

    alone: np.ndarray
    with_text: np.ndarray

    @classmethod
    def fit(cls, text: np.ndarray, others: OtherScores, targets: np.ndarray) -> Self:
        def terms(rows: np.ndarray) -> list[Term]:
            # More women in the photos never speaks for a man: on a small corpus, such a weight would be chance.
            scores = np.nan_to_num(others.scores[rows])
            return [Term(scores, 3.0, least=0), Term(intercepts(*scores.shape[:2]), 1.0)]

        alone = np.concatenate(fit_weights(terms(others.is_present), targets[others.is_present]))
        both = others.is_present & ~np.isnan(text[:, 0])
        text, targets = text[both], targets[both]
        by_text = Term(centred_log(text)[:, :, None], 0.3, expected=1.0, least=0)
        fusion = cls(alone, np.concatenate(fit_weights([*terms(both), by_text], targets)))
        gain = log_loss(text, targets) - log_loss(fusion.probabilities(text, others[both])[:, 0], targets)
        return fusion if gain >= _LEAST_GAIN else cls(alone, np.append(np.zeros_like(alone), 1.0))

    def probabilities(self, text: np.ndarray, others: OtherScores) -> np.ndarray:
        """[authors, 2, labels]: from all views, and from the photos alone. NaN where those are absent."""
        together = softmax(others.logits(self.with_text[:-1]) + self.with_text[-1] * centred_log(text))
        combined = np.where(np.isnan(text), softmax(others.logits(self.alone)), together)
        photos = others.only(PHOTOS)
        by_photos = np.where(photos.is_present[:, None], softmax(photos.logits(self.alone)), np.nan)
        return np.stack([np.where(others.is_present[:, None], combined, text), by_photos], axis=1)


def fused_answers(
    evidence: Evidence, others: OtherScores, probabilities: np.ndarray, classes: np.ndarray, prior: np.ndarray
) -> Answers:
    """From `LearnedFusion.probabilities`."""
    evidence = replace(evidence, other_sources=others.present_sources())
    return Answers.of(evidence, classes, likeliest(probabilities[:, 1], classes), probabilities[:, 0], prior)
