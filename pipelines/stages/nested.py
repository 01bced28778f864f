"""A fair estimate for the winner of a study, whose own score is the best of many and so too high.

Authors are dealt into groups. For each group, the study is run again on the other groups alone, and its
winner's out-of-fold answers are taken for that group. One fit without two groups serves both of their studies.
"""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from gp_models.recipe import Recipe
from gp_models.stacking.split import Split, deal_folds
from pipelines.scoring.significance import credit
from pipelines.stages.dataset import Dataset

_GROUPS = 5


def deal_groups(dataset: Dataset, seed: int) -> np.ndarray | None:
    """Each author's group, unless there are too few authors to leave two groups out and still train."""
    split, leaders = dataset.split, dataset.leaders
    counts = np.bincount(split.targets[split.has_text & (leaders == np.arange(len(leaders)))])
    groups = min(_GROUPS, np.sort(counts)[-2])
    return deal_folds(split.labels, split.has_text, leaders, groups, seed) if groups >= 3 else None


def as_answers(scores: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(scores[:, 0]), -1, scores.argmax(axis=1))


def inner_answers(recipe: Recipe, seed: int, features: Any, split: Split, groups: np.ndarray) -> np.ndarray:
    """Row `g` answers each author outside group `g`, from a head that saw neither that group nor the author's."""
    answers = np.full((groups.max() + 1, len(groups)), -1)
    for first, second in combinations(range(len(answers)), 2):
        held = np.isin(groups, (first, second))
        own = np.full(len(groups), -1)
        scores = replace(split, folds=np.where(held, 0, 1)).fit_fold(head := recipe.head(seed), features, 0)
        own[held] = as_answers(head.own_probabilities(scores))
        answers[first, groups == second], answers[second, groups == first] = own[groups == second], own[groups == first]
    return answers


def nested_answers(
    truth: np.ndarray, groups: np.ndarray, outer: np.ndarray, inner: np.ndarray, metric: str
) -> np.ndarray:
    """`outer` is [recipes, authors] and `inner` is [recipes, groups, authors]."""
    answers = np.empty_like(truth)
    for group in range(inner.shape[1]):
        others = groups != group
        winner = credit(truth[others], inner[:, group, others], metric).mean(axis=1).argmax()
        answers[~others] = outer[winner, ~others]
    return answers
