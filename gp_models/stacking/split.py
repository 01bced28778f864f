"""The assignment of authors to folds, and the numbering of a cross-validation's fits."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np

# If duplicate accounts make fold sizes differ by more than this fraction, folds are assigned again.
_UNEVEN = 0.05
# Nested cross-validation leaves out pairs of blocks of folds: 10 more fits, where pairs of ten folds would take 45.
_BLOCKS = 5


def assign_folds(
    labels: np.ndarray, has_text: np.ndarray, main_accounts: np.ndarray, folds: int, seed: int
) -> np.ndarray:
    """Each author's fold, stratified by label. Duplicate accounts stay in one fold."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    is_main, assigned = main_accounts == np.arange(len(labels)), np.empty(len(labels), int)
    # Authors without text are assigned separately, so that every training split has text of each label.
    assigned[is_main & ~has_text] = np.arange((is_main & ~has_text).sum()) % folds
    rows = np.flatnonzero(is_main & has_text)
    # scikit-learn warns of labels with fewer authors than folds, which are allowed here.
    with warnings.catch_warnings(action="ignore"):
        splits = StratifiedKFold(folds, shuffle=True, random_state=seed).split(rows, labels[rows])
        for fold, (_, test) in enumerate(splits):
            assigned[rows[test]] = fold
        mains = main_accounts[has_text[main_accounts]]
        if np.ptp(np.bincount(assigned[mains])) > 1 + _UNEVEN * len(mains) / folds:
            # Only as a fallback, since it is far slower. Shuffling the ids makes it depend on the seed.
            shuffled_ids = np.random.default_rng(seed).permutation(len(labels))[mains]
            for fold, (_, test) in enumerate(StratifiedGroupKFold(folds).split(mains, labels[mains], shuffled_ids)):
                assigned[mains[test]] = fold
    return assigned[main_accounts]


@dataclass(frozen=True)
class Split:
    """Each author's label and fold.

    Rows of features are the authors, followed by their shortened copies. `copy_authors` has the author of each copy.
    A copy is scored in the same fold as its author, and never trained on.

    Fits are numbered: one without each fold, then the `refit` on all authors, then the `nested_fits`.
    """

    labels: np.ndarray
    folds: np.ndarray
    copy_authors: np.ndarray = field(default_factory=lambda: np.empty(0, int))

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
        return np.concatenate([np.arange(len(self.labels)), self.copy_authors])

    @property
    def row_folds(self) -> np.ndarray:
        return self.folds[self.row_authors]

    @property
    def row_blocks(self) -> np.ndarray:
        return self.row_folds % _BLOCKS

    @property
    def fold_count(self) -> int:
        return int(self.folds.max()) + 1

    @property
    def refit(self) -> int:
        """The number of the fit on all authors."""
        return self.fold_count

    @property
    def nested_fits(self) -> dict[int, tuple[int, int]]:
        """The pair of blocks that each nested fit leaves out. Two folds allow none: no author would be left."""
        pairs = combinations(range(min(self.fold_count, _BLOCKS)), 2) if self.fold_count > 2 else ()
        return dict(enumerate(pairs, start=self.refit + 1))

    def held_out(self, fit: int) -> np.ndarray:
        """A mask of the rows that this fit scores, and does not train on."""
        return np.isin(self.row_blocks, self.nested_fits[fit]) if fit > self.refit else self.row_folds == fit

    def in_row_order(self, scores_by_fold: Sequence[np.ndarray]) -> np.ndarray:
        return _in_row_order(scores_by_fold, self.row_folds)

    def nested_scores(self, scores_by_fit: Sequence[np.ndarray]) -> np.ndarray:
        """For each block, the other rows' scores from heads that saw neither it nor them. Its own rows are NaN."""
        blocks = self.row_blocks
        nested = np.full((blocks.max() + 1, len(blocks), *scores_by_fit[0].shape[1:]), np.nan)
        for (fit, (first, second)), scores in zip(self.nested_fits.items(), scores_by_fit, strict=True):
            scored = blocks[self.held_out(fit)]
            nested[first, blocks == second] = scores[scored == second]
            nested[second, blocks == first] = scores[scored == first]
        return nested


def cross_fit(folds: np.ndarray, answer: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """Each row's result of `answer(training rows, held-out rows)` for its fold. Both are masks."""
    return _in_row_order([answer(folds != fold, folds == fold) for fold in np.unique(folds)], folds)


def _in_row_order(by_fold: Sequence[np.ndarray], folds: np.ndarray) -> np.ndarray:
    return np.concatenate(by_fold)[np.argsort(np.argsort(folds, kind="stable"))]
