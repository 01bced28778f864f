"""Intervals for cross-validated scores, and tests of their differences. Labels are indices here."""

import numpy as np
from scipy.special import stdtr

from pipelines.scoring.intervals import Dependence
from pipelines.scoring.metrics import balanced_accuracy, proportion, recalls

_DRAWS = 4000
_SKEWED_RATIO = 1.5


def leading_metric(truth: np.ndarray) -> str:
    """With skewed labels, always answering the commonest one would win on plain accuracy."""
    counts = np.bincount(truth)
    return "balanced_accuracy" if counts.max() >= _SKEWED_RATIO * counts.min() else "accuracy"


def credit(truth: np.ndarray, answers: np.ndarray, metric: str) -> np.ndarray:
    """Each author's part in the metric, which is the mean of these. `answers` may have a row per recipe."""
    counts = np.bincount(truth)
    weights = len(truth) / (np.count_nonzero(counts) * counts[truth]) if metric == "balanced_accuracy" else 1.0
    return (answers == truth) * weights


def scores_with_intervals(
    truth: np.ndarray, answers: np.ndarray, dependence: Dependence | None = None
) -> dict[str, float]:
    """An answer of -1 is undetermined."""
    dependence = dependence or Dependence.none(len(truth))
    overall = proportion(answers == truth, dependence)
    figures = {
        "accuracy": (overall["accuracy"], overall["interval"]),
        "balanced_accuracy": balanced_accuracy(recalls(truth, answers, dependence)),
        "f_score": _f_score(truth, answers, dependence),
    }
    return {
        name + suffix: figure
        for name, (value, (low, high)) in figures.items()
        for suffix, figure in (("", value), ("_low", low), ("_high", high))
    }


def _f_score(truth: np.ndarray, answers: np.ndarray, dependence: Dependence) -> tuple[float, list[float]]:
    """The mean over labels, and its interval.

    That comes from drawing each label's row of the confusion matrix from its Jeffreys posterior, which unlike a
    bootstrap leaves room for error where none was seen.
    """
    labels = truth.max() + 1
    confusion = np.zeros((labels, labels + 1))
    np.add.at(confusion, (truth, answers), 1)
    totals = confusion.sum(axis=1)
    shares = confusion / totals[:, None]
    sizes = np.array([dependence[truth == label].effective_size(shares[label, label]) for label in range(labels)])
    posterior = shares * sizes[:, None] + ([0.5] * labels + [0])
    drawn = np.random.default_rng(0).gamma(posterior, size=(_DRAWS, *confusion.shape))
    # The observed matrix comes first.
    matrices = np.concatenate([confusion[None], drawn / drawn.sum(axis=2, keepdims=True) * totals[:, None]])
    right = np.diagonal(matrices, axis1=1, axis2=2)
    observed, *draws = (2 * right / (totals + matrices.sum(axis=1)[:, :labels])).mean(axis=1).tolist()
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return observed, [min(low, observed), max(high, observed)]


def p_values_against_best(credits: np.ndarray, folds: np.ndarray, dependence: Dependence | None = None) -> np.ndarray:
    """For each recipe's row of credits: two-sided, and multiplied by the number of comparisons (Bonferroni).

    Folds share training authors, so a plain t-test over them finds differences that are not there. This is
    the corrected resampled t-test of Nadeau and Bengio (2003).
    """
    differences = credits[credits.mean(axis=1).argmax()] - credits
    count = folds.max() + 1
    by_fold = np.column_stack([differences[:, folds == fold].mean(axis=1) for fold in range(count)])
    variance = (1 / count + 1 / (count - 1)) * by_fold.var(axis=1, ddof=1)
    # A few small folds can agree by chance, but the authors' own scatter is always there.
    authors = (dependence or Dependence.none(len(folds))).distinct_authors
    error = np.sqrt(np.maximum(variance, differences.var(axis=1, ddof=1) / authors))
    t = np.abs(differences.mean(axis=1)) / np.maximum(error, 1e-12)
    return np.minimum(1, 2 * stdtr(count - 1, -t) * max(1, len(credits) - 1))
