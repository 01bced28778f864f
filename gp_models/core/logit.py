"""The conditional logit model behind stacking, calibration and fusion: a softmax over weighted scores.

Features are [rows, labels, features]. All labels share each weight, so the same code serves any number of labels.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from gp_models.system.cores import one_blas_thread

_SMALLEST = 1e-300


def softmax(logits: np.ndarray) -> np.ndarray:
    return special.softmax(logits, axis=1)


def centred_log(probabilities: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(probabilities, _SMALLEST))
    return logs - logs.mean(axis=1, keepdims=True)


def log_loss(probabilities: np.ndarray, targets: np.ndarray) -> float:
    return -float(np.log(np.maximum(probabilities[np.arange(len(targets)), targets], _SMALLEST)).sum())


def one_vs_rest(targets: np.ndarray) -> np.ndarray:
    """A mask of the positive rows for each binary problem. Two labels make only one, with the second as positive."""
    masks = targets == np.unique(targets)[:, None]
    return masks[1:] if len(masks) == 2 else masks


def margins_by_label(margins: np.ndarray) -> np.ndarray:
    """[rows, problems of `one_vs_rest`, ...] -> [rows, labels, ...]."""
    return np.concatenate([-margins, margins], axis=1) / 2 if margins.shape[1] == 1 else margins


def intercepts(rows: int, labels: int) -> np.ndarray:
    """One feature per label, which is 1 for that label alone."""
    return np.broadcast_to(np.eye(labels), (rows, labels, labels))


@dataclass(frozen=True)
class Term:
    """Features whose weights have a normal prior: mean `expected`, standard deviation `spread`, lower bound `least`."""

    features: np.ndarray
    spread: float | np.ndarray
    expected: float | np.ndarray = 0.0
    least: float = -np.inf


def fit_weights(terms: list[Term], targets: np.ndarray, offset: float | np.ndarray = 0.0) -> list[np.ndarray]:
    """Each term's maximum a posteriori (MAP) weights. The priors matter only where there are few rows."""
    from scipy.optimize import Bounds, minimize

    sizes = [term.features.shape[2] for term in terms]
    features = np.concatenate([term.features for term in terms], axis=2, dtype=float)
    flat, truth = features.reshape(-1, sum(sizes)), np.eye(features.shape[1])[targets]
    spread, expected, least = (
        np.concatenate([np.broadcast_to(getattr(term, name), size) for term, size in zip(terms, sizes, strict=True)])
        for name in ("spread", "expected", "least")
    )

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities, distance = softmax((flat @ weights).reshape(truth.shape) + offset), (weights - expected) / spread
        gradient = (probabilities - truth).ravel() @ flat + distance / spread
        return log_loss(probabilities, targets) + distance @ distance / 2, gradient

    with one_blas_thread():
        best = minimize(cost, np.maximum(expected, least), jac=True, method="L-BFGS-B", bounds=Bounds(least)).x
    return np.split(best, np.cumsum(sizes)[:-1])
