"""The stack's last step: the text's probabilities and the other views' scores -> one answer. Any may be absent."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gp_models.core.logit import Term, centred_log, fit_weights, intercepts, log_loss, softmax
from gp_models.stacking.answers import Answers, Evidence, likeliest
from gp_models.stacking.rule import RuleFusion
from gp_models.view import PHOTOS

# A view joins the stack if this many authors of each of two labels have evidence for it.
FEWEST_PER_LABEL = 25
# The gain in log-likelihood that useless photos reach in about one corpus of a thousand. Below it, the other views
# could only add noise to the text's answer.
_LEAST_GAIN = 8.0
# A sample of this many authors with each view fixes the few weights well enough.
_MOST_AUTHORS = 10_000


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
        _, examples, kinds = np.unique(present @ 2 ** np.arange(len(self.sources)), True, True)
        return np.array([_listed(self.sources[members], "and") for members in present[examples]], str)[kinds]

    def sample(self) -> np.ndarray:
        """The rows to fit on. Each view has a sample of its own, so one that few authors have keeps them all."""
        order = np.random.default_rng(0).permutation(len(self.scores))
        present = ~np.isnan(self.scores[order, 0])
        return np.sort(order[(present & (present.cumsum(axis=0) <= _MOST_AUTHORS)).any(axis=1)])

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
        sample = others.sample()
        text, others, targets = text[sample], others[sample], targets[sample]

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
    evidence: Evidence,
    others: OtherScores,
    probabilities: np.ndarray,
    classes: np.ndarray,
    prior: np.ndarray,
    rule: RuleFusion | None = None,
) -> Answers:
    """From `LearnedFusion.probabilities`. If the photos are not among the `others`, they count through the `rule`."""
    evidence = replace(evidence, other_sources=others.present_sources(), wanted_sources=_listed(others.sources, "or"))
    if rule and PHOTOS not in others.sources:
        return rule.decide(evidence, classes, prior, probabilities[:, 0])
    return Answers.of(evidence, classes, likeliest(probabilities[:, 1], classes), probabilities[:, 0], prior)


def _listed(sources: Iterable[str], conjunction: str) -> str:
    """Each once, as in "name, bio and photos"."""
    *first, last = dict.fromkeys(sources) or [""]
    return f"{', '.join(first)} {conjunction} {last}" if first else last
