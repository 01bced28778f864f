"""Ridge regression on pooled embeddings, for the `encoder` and `whole_photos` views."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gp_models.core.logit import margins_by_label

_PENALTIES = np.geomspace(0.03, 300, 13)


@dataclass(frozen=True)
class Ridge:
    """Only weights are kept, and no training vector. `positives` has a mask of rows for each output."""

    weights: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray, positives: np.ndarray) -> Self:
        """Chooses the penalty by leave-one-out cross-validation."""
        from sklearn.linear_model import RidgeCV

        scales = _scales(vectors.std(axis=0, dtype=float))
        model = RidgeCV(_PENALTIES).fit(vectors * scales, 2.0 * positives.T - 1)
        return cls((np.atleast_2d(model.coef_) * scales).T, np.atleast_1d(model.intercept_))

    @classmethod
    def fit_per_penalty(cls, vectors: np.ndarray, positives: np.ndarray, penalties: Sequence[float]) -> list[Self]:
        """One model per penalty. They share the costly Gram matrix."""
        from sklearn.linear_model import Ridge as Regression

        scales, targets = _scales(vectors.std(axis=0, dtype=float)), np.tile(2.0 * positives.T - 1, len(penalties))
        model = Regression(np.repeat(penalties, len(positives)), solver="cholesky", copy_X=False).fit(
            vectors * scales, targets
        )
        parts = np.split((model.coef_ * scales).T, len(penalties), axis=1), np.split(model.intercept_, len(penalties))
        return [cls(*part) for part in zip(*parts, strict=True)]

    @classmethod
    def fit_on_batches(cls, batches: Iterable[tuple[np.ndarray, np.ndarray]], penalties: Sequence[float]) -> list[Self]:
        """The models of `fit_per_penalty`, from sums over batches of its first two arguments."""
        from scipy.linalg import solve

        sums = 0
        for vectors, positives in batches:
            columns = np.column_stack([vectors, 2.0 * positives.T - 1, np.ones(len(vectors))])
            sums += columns.T @ columns
        products = np.asarray(sums)
        count, size = products[-1, -1], vectors.shape[1]
        means = products[-1, :-1] / count
        centred = products[:size, :-1] - count * np.outer(means[:size], means)
        scales = _scales(np.sqrt(centred.diagonal().clip(0) / count))[:, None]
        gram, targets = scales * centred[:, :size] * scales.T, scales * centred[:, size:]
        by_penalty = (scales * solve(gram + penalty * np.eye(size), targets, assume_a="pos") for penalty in penalties)
        return [cls(weights, means[size:] - means[:size] @ weights) for weights in by_penalty]

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        """[rows, labels]."""
        return margins_by_label(vectors @ self.weights + self.intercepts)


def _scales(spreads: np.ndarray) -> np.ndarray:
    """Factors that standardise the features and give rows about unit norm. Near-constant features are damped."""
    return 1 / ((spreads + 0.1 * np.median(spreads) + 1e-6) * np.sqrt(len(spreads)))
