"""The reference distribution: a model's held-out probabilities, by label and by length of text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

_QUANTILES = 40
# Of the Gaussian kernel that matches texts by size, on a log scale.
_BANDWIDTH = 0.25
_SAME_POST_LENGTH = 1.3
_RARE_AUTHORS, _RARE_SHARE = 30, 0.1


@dataclass(frozen=True)
class Reference:
    """Out-of-fold probabilities of the training authors and their shortened copies, without text or names.

    `sizes` are in posts, and a typical post has `post_length` letters. `owners` numbers each row's author.
    """

    probabilities: np.ndarray
    sizes: np.ndarray
    targets: np.ndarray
    owners: np.ndarray
    folds: np.ndarray
    post_length: float

    @cached_property
    def whole_rows(self) -> np.ndarray:
        """The rows of whole texts, which are each author's first."""
        return np.unique(self.owners, return_index=True)[1]

    @cached_property
    def size_fractions(self) -> np.ndarray:
        """Each row's size as a fraction of its author's whole text."""
        return self.sizes / self.sizes[self.whole_rows][np.unique(self.owners, return_inverse=True)[1]]

    @cached_property
    def authors_by_label(self) -> np.ndarray:
        return np.bincount(self.targets[self.whole_rows], minlength=self.probabilities.shape[1])

    @property
    def rare_labels(self) -> np.ndarray:
        """A mask of the labels with too few authors to estimate error rates from. The two commonest are never rare."""
        authors = self.authors_by_label
        rare = (authors < _RARE_AUTHORS) & (authors < _RARE_SHARE * authors.sum())
        rare[np.argsort(authors)[-2:]] = False
        return rare

    def of_labels(self, kept: np.ndarray) -> Self:
        """Without the other labels' rows and columns. `kept` is a mask."""
        rows = kept[self.targets]
        targets = np.cumsum(kept)[self.targets[rows]] - 1
        probabilities = self.probabilities[rows][:, kept]
        return type(self)(
            probabilities, self.sizes[rows], targets, self.owners[rows], self.folds[rows], self.post_length
        )

    def sizes_of(self, posts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The sizes of a group's texts in typical training posts, since a table may hold a whole feed in one cell.

        The conversion uses the group's median post length. An author's own would bias it, since it differs by label.
        """
        ratio = np.median(lengths / posts) / self.post_length
        return posts * (1 if 1 / _SAME_POST_LENGTH < ratio < _SAME_POST_LENGTH else ratio)

    def weights_for(self, sizes: np.ndarray) -> np.ndarray:
        """Importance weights that match the rows to this distribution of sizes. They sum to 1 within each label."""
        logs, weights = np.log(self.sizes), np.zeros(len(self.sizes))
        wanted = np.quantile(np.log(sizes), (np.arange(_QUANTILES) + 0.5) / _QUANTILES)
        for label in np.unique(self.targets):
            rows = self.targets == label
            gaps = logs[rows] - np.clip(wanted, logs[rows].min(), logs[rows].max())[:, None]
            near = np.exp(-0.5 * (gaps / _BANDWIDTH) ** 2) + 1e-30
            near /= near.sum(axis=1, keepdims=True)
            # Local linear regression, since a local mean would be biased towards the size of the many whole texts.
            centre = (near * gaps).sum(axis=1, keepdims=True)
            variance = (near * (gaps - centre) ** 2).sum(axis=1, keepdims=True) + 0.01
            weights[rows] = (near * (1 - centre * (gaps - centre) / variance)).mean(axis=0)
        return weights
