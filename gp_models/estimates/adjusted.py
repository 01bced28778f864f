"""Probabilistic adjusted classify and count (PACC).

It finds the mixture of labels whose held-out texts would give a group's mean probability.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import ndtri, stdtrit

from gp_models.core.logit import centred_log
from gp_models.estimates.reference import Reference
from gp_models.estimates.shares import DRAWS, TAIL, Shares
from gp_models.stacking.answers import reweighted

_ROUNDS = 3
# The between-fold variance is noisy, so only what exceeds this multiple of its sampling variance counts.
_FOLD_VARIANCE_BY_CHANCE = 1.5
# Training authors' errors are summed in at most this many clusters, which bounds the memory that the draws take.
_CLUSTERS = 500
# Squared distances are capped at three standard deviations, so that outliers do not decide the goodness-of-fit test.
_MAX_SQUARED_DISTANCE = 9.0


@dataclass(frozen=True)
class Scores:
    """The probabilities of a group's texts, which are whole feeds or pieces of long ones.

    `authors` numbers each text's author from 0, and `sizes` are as in `Reference`. `independent_authors` is the
    group's effective size, which is smaller where several authors have the very same text.
    """

    probabilities: np.ndarray
    sizes: np.ndarray
    authors: np.ndarray
    independent_authors: float

    def by_author(self, values: np.ndarray) -> np.ndarray:
        """[texts, columns] -> each author's mean."""
        return _sums(self.authors, values) / np.bincount(self.authors)[:, None]


@dataclass(frozen=True)
class AdjustedCount:
    """The misfits are z-scores of how far the scores' mean and spread lie from those of any mixture of the labels.

    `p_no_skill` is the probability that the model does no better than chance on such texts.
    """

    shares: Shares
    mean_misfit: float
    spread_misfit: float
    p_no_skill: float


def adjusted_count(
    reference: Reference, scores: Scores, prior: np.ndarray, model_seed: int, rng: np.random.Generator
) -> AdjustedCount:
    """Rare labels keep their training share, with no interval.

    All groups of one model must get the same `model_seed`: the reference's error is the same in each, and so largely
    cancels in their differences. `rng` is for the group's own noise.
    """
    if not (rare := reference.rare_labels).any():
        return _of_common_labels(reference, scores, prior, model_seed, rng)
    rest, common = prior[~rare].sum(), replace(scores, probabilities=scores.probabilities[:, ~rare])
    count = _of_common_labels(reference.of_labels(~rare), common, prior[~rare] / rest, model_seed, rng)
    estimate, low, high = prior.copy(), np.zeros((DRAWS, len(prior))), np.ones((DRAWS, len(prior)))
    estimate[~rare] = rest * count.shares.estimate
    # The common labels' lower bounds allow for the rare ones having twice their training share.
    low[:, ~rare], high[:, ~rare] = max(0, 2 * rest - 1) * count.shares.low, count.shares.high
    clipped = count.shares.clipped @ np.eye(len(prior))[~rare]
    return replace(count, shares=Shares(estimate, low, high, clipped))


def _of_common_labels(
    reference: Reference, scores: Scores, prior: np.ndarray, model_seed: int, rng: np.random.Generator
) -> AdjustedCount:
    labels = len(prior)
    weights = reference.weights_for(scores.by_author(scores.sizes[:, None])[:, 0])
    weights_by_label = np.eye(labels)[reference.targets].T * weights
    # Prior-shift the probabilities towards the group's estimated shares. The estimate stays unbiased, and becomes
    # nearly as precise as maximum likelihood, which would need a perfect calibration.
    estimate = np.full(labels, 1 / labels)
    for _ in range(_ROUNDS):
        factors = (0.8 * estimate + 0.2 / labels) / prior
        held_out, group = reweighted(reference.probabilities, factors), reweighted(scores.probabilities, factors)
        estimate = _as_shares(_solve_mixture(weights_by_label @ held_out, scores.by_author(group).mean(axis=0)))

    # One more column, for the goodness-of-fit test.
    held_out_spread, group_spread = _spreads(reference.probabilities, scores.probabilities, np.abs(weights))
    held_out, group = np.column_stack([held_out, held_out_spread]), np.column_stack([group, group_spread])
    means, observed = weights_by_label @ held_out, scores.by_author(group).mean(axis=0)
    residuals = held_out - means[reference.targets]
    drawn_means = means + _reference_errors(reference, residuals, weights, model_seed)
    # The group's authors are the population, so only the spread within each label is noise.
    row_weights = np.abs(weights) * (0.9 * estimate + 0.1 / labels)[reference.targets]
    covariance = (residuals * row_weights[:, None]).T @ residuals / scores.independent_authors
    drawn_observed = rng.multivariate_normal(observed, covariance, DRAWS, method="eigh", check_valid="ignore")

    rates = drawn_means[:, :, :labels]
    unclipped = _solve_mixture(rates, drawn_observed[:, :labels])
    draws = _as_shares(unclipped)
    has_no_skill = (np.diagonal(rates, 0, 1, 2) <= rates.mean(axis=1)).any(axis=1, keepdims=True)
    p_no_skill = float(has_no_skill.mean())
    # Where the labels' means nearly coincide the solution is unstable, so it is shrunk towards the mean of the draws.
    estimate += min(1, p_no_skill / TAIL) * (draws.mean(axis=0) - estimate)
    misfits = _misfits(drawn_means, drawn_observed, estimate, draws, len(reference.whole_rows))
    # A draw in which the model is no better than chance allows any share.
    low, high = np.where(has_no_skill, 0, draws), np.where(has_no_skill, 1, draws)
    return AdjustedCount(Shares(estimate, low, high, unclipped - draws), *misfits, p_no_skill)


def _spreads(held_out: np.ndarray, group: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each text's squared distance from the held-out texts' mean log-odds, in units of their variance."""
    held_out, group = centred_log(held_out), centred_log(group)
    centre = np.average(held_out, axis=0, weights=weights)
    held_out, group = ((held_out - centre) ** 2).sum(axis=1), ((group - centre) ** 2).sum(axis=1)
    variance = np.average(held_out, weights=weights) + 1e-300
    return np.minimum(held_out / variance, _MAX_SQUARED_DISTANCE), np.minimum(group / variance, _MAX_SQUARED_DISTANCE)


def _misfits(
    means: np.ndarray, observed: np.ndarray, estimate: np.ndarray, shares: np.ndarray, trained: int
) -> tuple[float, float]:
    """Goodness-of-fit z-scores for the mean and for the spread. `means`, `observed` and `shares` hold draws.

    A mixture's mean must lie between the labels' means. The mixture that gives the group's mean must also give the
    spread of its scores, which is far wider for authors whom the model was trained on. `trained` is their number.
    """
    mean_gaps = (observed - estimate @ means)[:, :-1]
    beyond_labels = np.abs(mean_gaps.mean(axis=0)) / (mean_gaps.std(axis=0) + 1e-12)
    expected_spread = (shares * means[:, :, -1]).sum(axis=1)
    spread_gaps = observed[:, -1] - expected_spread
    # The saved model is a refit, so its scale differs from the folds', and more so with few training authors.
    tolerance = (0.03 + 2.5 / np.sqrt(trained)) * expected_spread.mean()
    return beyond_labels.max(), abs(spread_gaps.mean()) / (np.hypot(spread_gaps.std(), tolerance) + 1e-12)


def _reference_errors(reference: Reference, residuals: np.ndarray, weights: np.ndarray, seed: int) -> np.ndarray:
    """Draws of the error in the reference's mean for each label: [draws, labels, columns]."""
    labels, by_label = reference.probabilities.shape[1], []
    normal, weighted = _normal_draws(seed, labels + 1), weights[:, None] * residuals
    # Folds train on each other's authors, which doubles the variance of a held-out mean. A shortened copy is less
    # like the text that the other folds trained on, and adds less.
    variance_inflation = 1 + np.average(np.sqrt(reference.size_fractions), weights=np.abs(weights))
    for label in range(labels):
        rows = reference.targets == label
        clusters = np.unique(reference.owners[rows], return_inverse=True)[1] % _CLUSTERS
        errors, sizes = _sums(clusters, weighted[rows]), np.bincount(clusters, np.abs(weights[rows]))
        # Student's t, since the variance of a label with few authors is itself uncertain.
        degrees = max(1, sizes.sum() ** 2 / (sizes**2).sum() - 1)
        scale = np.sqrt(variance_inflation * (1 + 1 / degrees)) * stdtrit(degrees, TAIL) / ndtri(TAIL)
        by_label.append(normal[label, :, : len(errors)] @ (scale * errors).astype(np.float32))
    offsets = _fold_offsets(reference, residuals, np.abs(weights))[:_CLUSTERS]
    return np.stack(by_label, axis=1) + (normal[-1, :, : len(offsets)] @ offsets)[:, None]


def _fold_offsets(reference: Reference, residuals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[folds, columns]: offsets whose squares sum to the between-fold variance of the mean score.

    That variance is added to the reference's error, since the saved model is a refit.
    """
    weights_by_fold = (reference.folds == np.unique(reference.folds)[:, None]) * weights
    weights_by_fold /= weights_by_fold.sum(axis=1, keepdims=True) + 1e-300
    offsets, folds = weights_by_fold @ residuals, len(weights_by_fold)
    by_authors = (_sums(reference.owners, weights_by_fold.sum(axis=0)[:, None] * residuals[:, :-1]) ** 2).sum()
    # Each fold's calibration was fitted on the others, which adds to its distance from them.
    by_chance = _FOLD_VARIANCE_BY_CHANCE * by_authors * folds / max(1, folds - 1)
    return offsets * np.sqrt(max(0, 1 - by_chance / max((offsets[:, :-1] ** 2).sum(), 1e-300)) / folds)


@lru_cache(4)
def _normal_draws(seed: int, sets: int) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal((sets, DRAWS, _CLUSTERS), np.float32)


def _sums(rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The columns of `values`, summed by the number in `rows`."""
    return np.column_stack([np.bincount(rows, column) for column in values.T])


def _solve_mixture(means: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """For one case or for each draw, the shares under which the labels' `means` mix to `observed`."""
    # The small ridge is for a model that gives every text the same probabilities.
    equations = means.mT + 1e-12 * np.eye(means.shape[-1])
    return np.linalg.solve(equations, observed[..., None])[..., 0]


def _as_shares(unclipped: np.ndarray) -> np.ndarray:
    shares = np.maximum(unclipped, 1e-300)
    return shares / shares.sum(axis=-1, keepdims=True)


def mean_probability(scores: Scores, prior: np.ndarray, overall: np.ndarray, rng: np.random.Generator) -> Shares:
    """The mean probability. It is unbiased for a group selected by its text from a population with shares `overall`."""
    probabilities = scores.by_author(reweighted(scores.probabilities, np.maximum(overall, 0.01) / prior))
    estimate = probabilities.mean(axis=0)
    covariance = (np.diag(estimate) - probabilities.T @ probabilities / len(probabilities)) / len(probabilities)
    draws = np.clip(rng.multivariate_normal(estimate, covariance, DRAWS), 0, 1)
    return Shares.between(estimate, draws, draws)
