"""Estimates of a group's shares, each with draws from which its interval and any difference's are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from gp_models.fusion import reweighted

DRAWS = 2000
_TAIL = 0.025
_STEPS = 40
# Reference texts count as of one size while they are within about this factor, as a logarithm.
_BANDWIDTH = 0.25
_SAME_POST_LENGTH = 1.3
_ROUNDS = 2
# Ten folds measure the heads' own spread poorly, so it is taken as at least this part of the observed variance.
_LEAST_LEANING = 0.05
_FEWEST_FOR_SLOPE = 20
_RARE_AUTHORS, _RARE_SHARE = 30, 0.1


@dataclass(frozen=True)
class Shares:
    """A share per label. `low` and `high` are [draws, labels], and differ where the method itself is in doubt."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def unknown(cls, labels: int) -> Self:
        return cls(np.full(labels, np.nan), np.zeros((DRAWS, labels)), np.ones((DRAWS, labels)))

    @classmethod
    def pooled(cls, parts: Sequence[Self], sizes: Sequence[int]) -> Self:
        """The estimate is that of the parts that have one, while the interval allows for all."""
        known = [index for index, part in enumerate(parts) if not np.isnan(part.estimate[0])]
        estimate = np.average([parts[each].estimate for each in known], axis=0, weights=[sizes[each] for each in known])
        low, high = (np.average([getattr(part, end) for part in parts], 0, sizes) for end in ("low", "high"))
        return cls(estimate, low, high)

    def spanning(self, other: Self) -> Self:
        middle = (self.estimate + other.estimate) / 2
        return type(self)(middle, np.minimum(self.low, other.low), np.maximum(self.high, other.high))

    def minus(self, other: Self) -> Self:
        return type(self)(self.estimate - other.estimate, self.low - other.high, self.high - other.low)

    def in_columns(self, own: Sequence[str], labels: Sequence[str]) -> Self:
        placing = np.equal.outer(own, labels).astype(float)
        return type(self)(self.estimate @ placing, self.low @ placing, self.high @ placing)

    @property
    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """95%."""
        low, high = np.quantile(self.low, _TAIL, axis=0), np.quantile(self.high, 1 - _TAIL, axis=0)
        return np.minimum(low, self.estimate), np.maximum(high, self.estimate)


@dataclass(frozen=True)
class Reference:
    """Out-of-fold probabilities of the training authors and their shortened copies, without text or names.

    `sizes` are in posts, of which the usual one has `post_length` letters.
    """

    probabilities: np.ndarray
    sizes: np.ndarray
    targets: np.ndarray
    owners: np.ndarray
    folds: np.ndarray
    post_length: float

    def sizes_of(self, posts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """A group's texts in such posts, since a table may as well hold a whole feed in one cell.

        An author's own length of post is left out of it, because that differs by gender.
        """
        ratio = np.median(lengths / posts) / self.post_length
        return posts * (1 if 1 / _SAME_POST_LENGTH < ratio < _SAME_POST_LENGTH else ratio)

    def summary(self) -> tuple[int, float]:
        """The number of authors, and the accuracy on their whole texts, which are each one's first row."""
        whole = np.unique(self.owners, return_index=True)[1]
        return len(whole), float(np.mean(self.probabilities[whole].argmax(axis=1) == self.targets[whole]))

    def rare_labels(self, prior: np.ndarray) -> np.ndarray:
        """A mask of further labels whose error rates are too little known, and would spoil the others' estimates."""
        rare = (prior * (self.owners.max() + 1) < _RARE_AUTHORS) & (prior < _RARE_SHARE)
        rare[np.argsort(prior)[-2:]] = False
        return rare

    def adjusted_count(
        self, probabilities: np.ndarray, sizes: np.ndarray, prior: np.ndarray, seed: int
    ) -> Shares | None:
        """None if the model cannot tell the labels apart. Rare labels keep their training share, with no interval."""
        if not (rare := self.rare_labels(prior)).any():
            return self._unmixed(probabilities, sizes, prior, seed)
        rows, rest = ~rare[self.targets], prior[~rare].sum()
        targets = np.cumsum(~rare)[self.targets[rows]] - 1
        common = Reference(
            self.probabilities[rows][:, ~rare],
            self.sizes[rows],
            targets,
            self.owners[rows],
            self.folds[rows],
            self.post_length,
        )
        if (own := common._unmixed(probabilities[:, ~rare], sizes, prior[~rare] / rest, seed)) is None:
            return None
        estimate, low, high = prior.copy(), np.zeros((DRAWS, len(prior))), np.ones((DRAWS, len(prior)))
        # The others' intervals allow for twice that share.
        estimate[~rare], low[:, ~rare], high[:, ~rare] = rest * own.estimate, max(0, 2 * rest - 1) * own.low, own.high
        return Shares(estimate, low, high)

    def _unmixed(self, probabilities: np.ndarray, sizes: np.ndarray, prior: np.ndarray, seed: int) -> Shares | None:
        """The mixture of the labels whose texts of these sizes would give the group's mean probability (PACC).

        The probabilities are first moved to the group's own rough balance. That keeps the estimate unbiased, and
        makes it nearly as precise as maximum likelihood, which would rest on a perfect calibration.
        """
        if len(np.unique(self.targets)) < len(prior):
            return None
        labels, matching = len(prior), self._matching(sizes)
        members, estimate = np.eye(labels)[self.targets] * matching[:, None], prior
        for _ in range(_ROUNDS + 1):
            factors = (0.8 * estimate + 0.2 / labels) / prior
            own, known = reweighted(probabilities, factors), reweighted(self.probabilities, factors)
            means = members.T @ known
            estimate = _unmix(means[None], own.mean(axis=0)[None])[0]

        # The reference's error is the same in every group, so that it largely cancels in their differences.
        deviations = (members[:, :, None] * (known - means[self.targets])[:, None, :]).reshape(len(known), -1)
        by_author = np.zeros((len(self._author_draws), deviations.shape[1]))
        np.add.at(by_author, self.owners, deviations)
        drawn_means = means + (self._author_draws.T @ by_author.astype(np.float32)).reshape(DRAWS, labels, labels)
        # The group's authors are the population, so only the spread within each label is noise.
        presence = np.abs(matching) * (0.9 * estimate + 0.1 / labels)[self.targets]
        residuals = (known - means[self.targets]) * np.sqrt(presence)[:, None]
        noise = np.random.default_rng(seed).multivariate_normal(np.zeros(labels), residuals.T @ residuals, DRAWS)
        drawn_means += self._model_draws(known - means[self.targets], np.abs(matching))[:, None, :]
        draws = _unmix(drawn_means, own.mean(axis=0) + noise / np.sqrt(len(own)))
        blind = np.diagonal(drawn_means, 0, 1, 2) <= drawn_means.mean(axis=1)
        return None if blind.any(axis=1).mean() > _TAIL else Shares(estimate, draws, draws)

    def _model_draws(self, residuals: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The saved head is none of the folds', and may lean to one side as far as they do beyond chance."""
        members = (self.folds == np.unique(self.folds)[:, None]) * weights
        members /= members.sum(axis=1, keepdims=True) + 1e-300
        leanings = members @ residuals
        own = members.sum(axis=0)[:, None] * residuals
        by_authors = sum((np.bincount(self.owners, column) ** 2).sum() for column in own.T)
        # Each fold's calibration was fitted on the others, which adds to its distance from them.
        observed, by_chance = (leanings**2).sum(), by_authors * len(members) / max(1, len(members) - 1)
        beyond = max(_LEAST_LEANING, 1 - by_chance / max(observed, 1e-300)) / len(members)
        return np.sqrt(beyond) * np.random.default_rng(1).standard_normal((DRAWS, len(members))) @ leanings

    def _matching(self, sizes: np.ndarray) -> np.ndarray:
        """A weight per row, summing to 1 within each label, under which the rows have the group's sizes."""
        logs, weights = np.log(self.sizes), np.zeros(len(self.sizes))
        wanted = np.quantile(np.log(sizes), (np.arange(_STEPS) + 0.5) / _STEPS)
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

    @cached_property
    def _author_draws(self) -> np.ndarray:
        return np.random.default_rng(0).standard_normal((self.owners.max() + 1, DRAWS), np.float32)


def _unmix(means: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """For each draw, the shares under which the labels' `means` mix to `observed`."""
    shares = np.maximum(np.einsum("dl,dlk->dk", observed, np.linalg.pinv(means)), 0)
    return shares / shares.sum(axis=1, keepdims=True)


def mean_probability(probabilities: np.ndarray, prior: np.ndarray, parent: np.ndarray, seed: int) -> Shares:
    """Right for a group that was picked by what it writes, from a population with the shares `parent`."""
    own = reweighted(probabilities, np.maximum(parent, 0.01) / prior)
    estimate, covariance = own.mean(axis=0), (np.diag(own.sum(axis=0)) - own.T @ own) / len(own) ** 2
    draws = np.clip(np.random.default_rng(seed).multivariate_normal(estimate, covariance, DRAWS), 0, 1)
    return Shares(estimate, draws, draws)


def from_labelled_sample(probabilities: np.ndarray, targets: np.ndarray, seed: int) -> Shares:
    """Prediction-powered inference (PPI++). `targets` is -1 outside the sample, which must be a random one.

    The model only narrows the interval, so it may be as wrong as it likes.
    """
    sampled = targets >= 0
    size, truth, known = sampled.sum(), np.eye(probabilities.shape[1])[targets[sampled]], probabilities[sampled]
    centred_truth, centred = truth - truth.mean(axis=0), known - known.mean(axis=0)
    slope = (centred_truth * centred).sum() / max((centred**2).sum(), 1e-12) if size >= _FEWEST_FOR_SLOPE else 0
    slope = np.clip(slope, 0, 1.5)
    least = truth.sum(axis=0) / len(targets)
    most = least + 1 - sampled.mean()
    estimate = np.clip(truth.mean(axis=0) + slope * (probabilities.mean(axis=0) - known.mean(axis=0)), least, most)
    estimate /= estimate.sum()

    # A normal interval fails for rare labels, so it is that of a plain sample of the size that this one is worth.
    unexplained = (((centred_truth - slope * centred) ** 2).sum() + 1) / ((centred_truth**2).sum() + 1)
    worth = size / max(unexplained * (1 - sampled.mean()), 1e-9)
    hits, misses, rng = estimate * worth, (1 - estimate) * worth, np.random.default_rng(seed)
    low, high = (rng.beta(hits + lean, misses + 1 - lean, (DRAWS, len(hits))) for lean in (0.25, 0.75))
    return Shares(estimate, np.clip(low, least, most), np.clip(high, least, most))
