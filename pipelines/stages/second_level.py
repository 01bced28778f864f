"""Stacking, calibration and fusion, on stored out-of-fold scores. Nothing is retrained.

They are scored by cross-fitting on the same folds: an author's answer comes from a second level that was fitted on
the other folds' scores. Those come from heads that trained on this author, which flatters a small corpus by a point
or two. So there the second level is fitted on nested scores, from further heads that did not.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gp_models.estimates.likeness import WordProfile
from gp_models.estimates.reference import Reference
from gp_models.language_model import Reading, SecondLevel
from gp_models.photos.scenes import Scenes
from gp_models.photos.vote import FaceCounts
from gp_models.profiler import PhotoResults
from gp_models.recipe import Recipe
from gp_models.stacking.calibration import Calibration, ScoredTexts
from gp_models.stacking.fusion import Answers, Evidence
from gp_models.stacking.learned_fusion import LearnedFusion, can_learn
from gp_models.stacking.split import Split, cross_fit
from gp_models.text.features.shorten import size_in_posts
from pipelines.stages.dataset import Dataset

# Beyond this many authors, nesting changes accuracy by less than half a point.
_MOST_NESTED_AUTHORS = 500


def nested_pairs(recipe: Recipe, split: Split) -> list[tuple[int, int]]:
    """The pairs of blocks without which further heads are fitted. Only a stack has enough weights to need them."""
    return split.block_pairs if recipe.model.stacked and len(split.labels) <= _MOST_NESTED_AUTHORS else []


@dataclass(frozen=True)
class CrossFit:
    """`texts` are the scores of `recipe`'s head for the dataset's rows, and `nested` the split's `nested_scores`."""

    dataset: Dataset
    recipe: Recipe
    texts: ScoredTexts
    photos: PhotoResults
    nested: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        recipe: Recipe,
        scores_by_fold: list[np.ndarray],
        photos: PhotoResults,
        scores_by_pair: Sequence[np.ndarray] = (),
    ) -> "CrossFit":
        texts = dataset.split.out_of_fold(scores_by_fold, dataset.readability.lengths)
        return cls(
            dataset, recipe, texts, photos, dataset.split.nested_scores(scores_by_pair) if scores_by_pair else None
        )

    @cached_property
    def probabilities(self) -> np.ndarray:
        """The text's, for every row."""
        return self.stack(slice(None))

    def stack(self, members: np.ndarray | slice, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The probabilities that these members alone give."""
        split, texts = self.dataset.split, self.texts[rows].of_members(members)
        parts = (split.folds[split.row_authors] if self.nested is None else split.blocks)[rows]

        def answer(rest: np.ndarray, own: np.ndarray) -> np.ndarray:
            others = (
                texts if self.nested is None else replace(texts, scores=self.nested[parts[own][0], rows][:, :, members])
            )
            return self._calibrate(others[rest], members).probabilities(texts.scores[own], texts.lengths[own])

        return cross_fit(parts, answer)

    @cached_property
    def evidence(self) -> Evidence:
        whole, readability = self.texts.is_whole, self.dataset.readability
        own = self.recipe.head(0).own_probabilities(self.texts.scores[whole])
        reading = Reading(self.probabilities[whole], own, readability.lengths[whole], readability.reasons[whole])
        return reading.evidence(FaceCounts.of(self.dataset.authors, self.photos), self.recipe.settings["keep_labels"])

    def learned(self, recipe: Recipe) -> tuple[LearnedFusion, Answers] | None:
        """None where the rule applies."""
        return self._learned if recipe.settings["fusion"] == "learned" else None

    @property
    def can_learn_fusion(self) -> bool:
        return self._learned is not None

    def answers(self, recipe: Recipe) -> Answers:
        """`recipe` may fuse otherwise than this one's own."""
        split, learned = self.dataset.split, self.learned(recipe)
        return learned[1] if learned else recipe.rule().decide(self.evidence, split.classes, split.prior)

    def final(self, seed: int) -> SecondLevel:
        """Fitted on all folds, to be saved."""
        dataset, split, learned = self.dataset, self.dataset.split, self.learned(self.recipe)
        return SecondLevel(
            self._calibrate(self.texts, slice(None)),
            dataset.readability.scripts,
            learned[0] if learned else None,
            self._reference(seed),
            WordProfile.fit(dataset.authors, split.targets, len(split.classes), seed),
        )

    def _reference(self, seed: int) -> Reference:
        dataset, split, texts = self.dataset, self.dataset.split, self.texts
        pairs = zip(dataset.rows, split.row_authors, strict=True)
        sizes = np.array([size_in_posts(row, dataset.authors[owner]) for row, owner in pairs])
        # Shuffled, so that the saved rows do not follow the authors' ids.
        owners = np.random.default_rng(seed).permutation(len(split.labels))[split.row_authors]
        rows = np.flatnonzero(texts.lengths > 0)
        rows = rows[np.argsort(owners[rows], kind="stable")]
        whole = rows[texts.is_whole[rows]]
        columns = self.probabilities, sizes, texts.targets, owners, split.folds[split.row_authors]
        probabilities, own_sizes, targets, owners, folds = (column[rows] for column in columns)
        return Reference(
            probabilities, own_sizes, targets, owners, folds, np.median(texts.lengths[whole] / sizes[whole])
        )

    def _calibrate(self, texts: ScoredTexts, members: np.ndarray | slice) -> Calibration:
        mixes = self.recipe.head(0).mixes(self.texts.scores.shape[2])[:, members]
        return Calibration.fit(texts, mixes, self.recipe.settings["keep_labels"])

    @cached_property
    def _learned(self) -> tuple[LearnedFusion, Answers] | None:
        split = self.dataset.split
        if not self.evidence.faces.photos.any():
            return None
        scenes = Scenes.of(self.dataset.authors, self.photos)
        if not can_learn(scenes, split.targets, self.dataset.leaders):
            return None
        return LearnedFusion.cross_fit(self.evidence, scenes, split.targets, split.folds, split.classes)
