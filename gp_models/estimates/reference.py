"""What a model's probabilities look like on authors whom it never saw, by label and by length of text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

_QUANTILES = 40
# Reference texts count as of one size while they are within about this factor, as a logarithm.
_BANDWIDTH = 0.25
_SAME_POST_LENGTH = 1.3
_RARE_AUTHORS, _RARE_SHARE = 30, 0.1


@dataclass(frozen=True)
class Reference:
    """Out-of-fold probabilities of the training authors and their shortened copies, without text or names.

    `sizes` are in posts, of which the usual one has `post_length` letters. `owners` numbers each row's author.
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
        """Each row's size as a part of its author's whole text."""
        return self.sizes / self.sizes[self.whole_rows][np.unique(self.owners, return_inverse=True)[1]]

    @cached_property
    def authors_by_label(self) -> np.ndarray:
        return np.bincount(self.targets[self.whole_rows], minlength=self.probabilities.shape[1])

    @property
    def accuracy(self) -> float:
        return float(np.mean((self.probabilities.argmax(axis=1) == self.targets)[self.whole_rows]))

    @property
    def rare_labels(self) -> np.ndarray:
        """A mask of further labels whose error rates are too little known, and would spoil the others' estimates."""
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
        """A group's texts in such posts, since a table may as well hold a whole feed in one cell.

        An author's own length of post is left out of it, because that differs by gender.
        """
        ratio = np.median(lengths / posts) / self.post_length
        return posts * (1 if 1 / _SAME_POST_LENGTH < ratio < _SAME_POST_LENGTH else ratio)

    def weights_for(self, sizes: np.ndarray) -> np.ndarray:
        """A weight per row, summing to 1 within each label, under which the rows have these sizes."""
        logs, weights = np.log(self.sizes), np.zeros(len(self.sizes))
        wanted = np.quantile(np.log(sizes), (np.arange(_QUANTILES) + 0.5) / _QUANTILES)
        for label in np.unique(self.targets):
            rows = self.targets == label
            gaps = logs[rows] - np.clip(wanted, logs[rows].min(), logs[rows].max())[:, None]
            near = np.exp(-0.5 * (gaps / _BANDWIDTH) ** 2) + 1e-30
            near /= near.sum(axis=1, keepdims=True)
            # A local line and not a local mean, which the many whole authors would pull towards their own size.
            centre = (near * gaps).sum(axis=1, keepdims=True)
            variance = (near * (gaps - centre) ** 2).sum(axis=1, keepdims=True) + 0.01
            weights[rows] = (near * (1 - centre * (gaps - centre) / variance)).mean(axis=0)
        return weights
