"""Ridge regression on pooled embeddings, for the `encoder` and `whole_photos` views."""

from collections.abc import Sequence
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

        scales = _scales(vectors)
        model = RidgeCV(_PENALTIES).fit(vectors * scales, 2.0 * positives.T - 1)
        return cls((np.atleast_2d(model.coef_) * scales).T, np.atleast_1d(model.intercept_))

    @classmethod
    def fit_per_penalty(cls, vectors: np.ndarray, positives: np.ndarray, penalties: Sequence[float]) -> list[Self]:
        """One model per penalty. They share the costly Gram matrix."""
        from sklearn.linear_model import Ridge as Regression

        scales, targets = _scales(vectors), np.tile(2.0 * positives.T - 1, len(penalties))
        model = Regression(np.repeat(penalties, len(positives)), solver="cholesky", copy_X=False).fit(
            vectors * scales, targets
        )
        parts = np.split((model.coef_ * scales).T, len(penalties), axis=1), np.split(model.intercept_, len(penalties))
        return [cls(*part) for part in zip(*parts, strict=True)]

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        """[rows, labels]."""
        return margins_by_label(vectors @ self.weights + self.intercepts)


def _scales(vectors: np.ndarray) -> np.ndarray:
    """Factors that standardise the features and give rows about unit norm. Near-constant features are damped."""
    spreads = vectors.std(axis=0, dtype=float)
    return 1 / ((spreads + 0.1 * np.median(spreads) + 1e-6) * np.sqrt(len(spreads)))
