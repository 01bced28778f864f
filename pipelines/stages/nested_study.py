"""Nested cross-validation of a study's winner, whose own score is the best of many and so biased upwards.

Authors are split into outer folds. For each, the study is run again on the other folds alone, and its winner's
out-of-fold answers are taken for that fold. One fit without two outer folds serves both of their studies.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gp_models.recipe import Recipe
from gp_models.stacking.split import Split, assign_folds
from gp_models.training.training_set import TrainingSet, ViewData, runner_up_label_count
from pipelines.scoring.significance import credit

_OUTER_FOLDS = 5


def outer_split(data: TrainingSet, seed: int) -> Split | None:
    """None if there are too few authors to leave two folds out and still train."""
    labels = data.split.labels
    folds = min(_OUTER_FOLDS, runner_up_label_count(labels, data.main_accounts, data.has_text))
    return Split(labels, assign_folds(labels, data.has_text, data.main_accounts, folds, seed)) if folds >= 3 else None


def as_answers(probabilities: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(probabilities[:, 0]), -1, probabilities.argmax(axis=1))


def inner_answers(recipe: Recipe, view_data: Sequence[ViewData], outer: Split, seed: int) -> np.ndarray:
    """Row `f` answers each author outside outer fold `f`, from heads that saw neither that fold nor the author's."""
    fitted = (replace(data, split=outer).fit_all(outer.nested_fits, (), seed) for data in view_data)
    by_view = [outer.nested_scores(list(map(view.scores, outer.nested_fits))) for view in fitted]
    return np.stack([as_answers(recipe.uncalibrated(scores)) for scores in zip(*by_view, strict=True)])


def nested_answers(outer: Split, out_of_fold: np.ndarray, inner: np.ndarray, metric: str) -> np.ndarray:
    """`out_of_fold` is [recipes, authors] and `inner` is [recipes, outer folds, authors]."""
    answers = np.empty_like(outer.targets)
    for fold in range(outer.fold_count):
        others = outer.folds != fold
        winner = credit(outer.targets[others], inner[:, fold, others], metric).mean(axis=1).argmax()
        answers[~others] = out_of_fold[winner, ~others]
    return answers
