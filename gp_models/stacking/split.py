"""Authors dealt into folds, and the scores that a head gives those whom it never saw."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from gp_models.core.head import member_scores
from gp_models.stacking.calibration import ScoredTexts

# Twins may make the folds differ by this part of their size, before they are dealt again.
_UNEVEN = 0.05
_BLOCKS = 5


def deal_folds(labels: np.ndarray, has_text: np.ndarray, leaders: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Stratified by label. Each author goes to the fold of their leader, who is themselves unless they have a twin."""
    from sklearn.model_selection import StratifiedKFold

    leads, assigned = leaders == np.arange(len(labels)), np.empty(len(labels), int)
    # Authors without text are dealt out apart, so that they cannot leave a training part without a label.
    assigned[leads & ~has_text] = np.arange((leads & ~has_text).sum()) % folds
    rows = np.flatnonzero(leads & has_text)
    # It warns of labels rarer than the folds, which are allowed.
    with warnings.catch_warnings(action="ignore"):
        splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
        for fold, (_, test) in enumerate(splitter.split(rows, labels[rows])):
            assigned[rows[test]] = fold
    sizes = np.bincount(leaders)[rows]
    if np.ptp(np.bincount(assigned[rows], sizes)) > 1 + _UNEVEN * sizes.sum() / folds:
        assigned[rows] = _deal_by_size(labels[rows], sizes, folds, seed)
    return assigned[leaders]


def _deal_by_size(labels: np.ndarray, sizes: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """The largest group of twins first, each to the fold with the fewest authors of its label, and then in all."""
    classes, targets = np.unique(labels, return_inverse=True)
    counts, assigned = np.zeros((len(classes), folds), int), np.empty(len(labels), int)
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        assigned[group] = np.lexsort((counts.sum(axis=0), counts[targets[group]]))[0]
        counts[targets[group], assigned[group]] += sizes[group]
    return assigned


@dataclass(frozen=True)
class Split:
    """Each author's label and fold. An author without text is scored, but not trained on.

    A row of features is an author or, after all of those, a shortened copy of the author named in `owners`. Copies
    are scored with their owners, and never trained on.
    """

    labels: np.ndarray
    folds: np.ndarray
    has_text: np.ndarray
    owners: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    @cached_property
    def classes(self) -> np.ndarray:
        return np.unique(self.labels)

    @property
    def targets(self) -> np.ndarray:
        return np.searchsorted(self.classes, self.labels)

    @property
    def prior(self) -> np.ndarray:
        return np.bincount(self.targets) / len(self.labels)

    @property
    def row_authors(self) -> np.ndarray:
        return np.concatenate([np.arange(len(self.labels)), self.owners])

    @property
    def blocks(self) -> np.ndarray:
        """Each row's block of folds. Nesting by blocks takes ten more fits at most, where ten folds would take 45."""
        return self.folds[self.row_authors] % _BLOCKS

    @property
    def block_pairs(self) -> list[tuple[int, int]]:
        """None with two folds, which would leave nobody to train on."""
        blocks = self.blocks.max() + 1
        return list(combinations(range(blocks), 2)) if blocks > 2 else []

    def fit_without(self, head: Any, features: Any, blocks: tuple[int, int]) -> np.ndarray:
        """`fit_fold` for a pair of blocks."""
        return replace(self, folds=np.isin(self.folds % _BLOCKS, blocks) * 1).fit_fold(head, features, 1)

    def nested_scores(self, scores_by_pair: Sequence[np.ndarray]) -> np.ndarray:
        """For each block, the other rows' scores from heads that saw neither it nor them. Its own rows are NaN."""
        blocks = self.blocks
        nested = np.full((blocks.max() + 1, len(blocks), *scores_by_pair[0].shape[1:]), np.nan)
        for (first, second), scores in zip(self.block_pairs, scores_by_pair, strict=True):
            scored = blocks[np.isin(blocks, (first, second))]
            nested[first, blocks == second] = scores[scored == second]
            nested[second, blocks == first] = scores[scored == first]
        return nested

    def fit_fold(self, head: Any, features: Any, fold: int) -> np.ndarray:
        """Fit the head without this fold's authors, and score their rows. Past the last fold, all train."""
        train = np.flatnonzero((self.folds != fold) & self.has_text)
        test = np.flatnonzero(self.folds[self.row_authors] == fold)
        scores = member_scores(head.fit(features[train], self.labels[train]), features[test], self.classes)
        scores[~self.has_text[self.row_authors[test]]] = np.nan
        return scores

    def out_of_fold(self, scores_by_fold: Sequence[np.ndarray], lengths: np.ndarray) -> ScoredTexts:
        """The folds' scores, back in the rows' order."""
        authors = self.row_authors
        scores = _in_row_order(scores_by_fold, self.folds[authors])
        return ScoredTexts(scores, lengths, self.targets[authors], np.arange(len(authors)) < len(self.labels))


def cross_fit(folds: np.ndarray, answer: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """Each row's result of `answer(training rows, rows of its own fold)`. Both are masks."""
    return _in_row_order([answer(folds != fold, folds == fold) for fold in np.unique(folds)], folds)


def _in_row_order(by_fold: Sequence[np.ndarray], folds: np.ndarray) -> np.ndarray:
    return np.concatenate(by_fold)[np.argsort(np.argsort(folds, kind="stable"))]
