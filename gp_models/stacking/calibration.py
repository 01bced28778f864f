"""The stack's first step: the text views' scores -> probabilities that are calibrated at every length of text."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gp_models.core.logit import Term, fit_weights, intercepts, log_loss, softmax

_KNOTS = 5
# A sample of this many fixes the stack's few weights well enough.
_MOST_AUTHORS = 10_000
# The prior standard deviation of a member's weight, relative to that of the blended score, and its floor.
_RELATIVE_SPREAD, _LEAST_SPREAD = 0.15, 1e-3
# The floor on a member's size, relative to its blend's. With the default settings, no member comes down to it.
_LEAST_RELATIVE_SIZE = 0.3
# A weight above zero keeps the order of the labels, however little the scores are worth.
_EPSILON = 1e-6
# The gain in log-likelihood for which a head start or an optional view is kept: more than chance gives in one corpus of
# forty, and worth a tenth of a point of accuracy. Very few authors cannot show that much, and need a head start most.
_LEAST_GAIN, _LEAST_GAIN_PER_AUTHOR, _FEW_AUTHORS = 2.0, 0.002, 100
_AUTHORS_FOR_FREE_WEIGHTS = 300


@dataclass(frozen=True)
class HeldOutScores:
    """Out-of-fold scores, [rows, labels, members], of whole authors and of their shortened copies."""

    scores: np.ndarray
    lengths: np.ndarray
    targets: np.ndarray
    is_whole: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.scores[rows], self.lengths[rows], self.targets[rows], self.is_whole[rows])

    def of_members(self, members: np.ndarray | slice) -> Self:
        return replace(self, scores=self.scores[:, :, members])


@dataclass(frozen=True)
class Calibration:
    """A weight for each member of the text views, then a slope and an offset that depend on the text's length.

    Both are piecewise linear in the length's logarithm, with a value at each of the `knots`. As the slope
    falls, the answer nears the logits in `base`.
    """

    weights: np.ndarray
    intercept: np.ndarray
    base: np.ndarray
    knots: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray

    @classmethod
    def fit(
        cls,
        texts: HeldOutScores,
        blends: np.ndarray,
        keep_labels: bool,
        has_head_start: bool = False,
        optional: np.ndarray | None = None,
    ) -> Self:
        """`blends` are the heads' weightings of their members. With `keep_labels`, the likeliest label stays.

        A head start is the last member and the last blend. It gets a weight of exactly 0 where it adds nothing.
        So do the members in the mask `optional`, and the other weights are then as if those had not been there.
        """
        texts, labels = texts[texts.lengths > 0], texts.scores.shape[1]
        counts, base = np.bincount(texts.targets[texts.is_whole], minlength=labels), np.zeros(labels)
        if counts.sum() > _MOST_AUTHORS:
            draws = np.random.default_rng(0).random(len(texts.targets))
            texts = texts[~texts.is_whole | (draws < _MOST_AUTHORS / counts.sum())]
        whole = texts[texts.is_whole]
        if not len(whole.targets):
            return cls(blends[0], base, base, np.zeros(1), np.ones(1), np.zeros((1, labels)))
        if not keep_labels:
            base = np.log(counts + 0.5)
        weights, intercept = _weights(whole, blends, base, keep_labels, has_head_start, optional)

        logs = np.log(texts.lengths)
        knots = np.unique(np.linspace(np.quantile(logs, 0.01), np.quantile(np.log(whole.lengths), 0.9), _KNOTS))
        by_knot = _interpolation(texts.lengths, knots)[:, None, :]
        # The prior expects the slope to grow with the square root of the length.
        expected = np.sqrt(np.minimum(1, np.exp(knots) / np.median(whole.lengths)))
        stacked = texts.scores @ weights + intercept
        # Scores that shrink with the text, as those of naive Bayes do, need far larger slopes on short ones.
        sizes = (np.ptp(stacked, axis=1) @ by_knot[:, 0] + _EPSILON) / (by_knot[:, 0].sum(axis=0) + _EPSILON)
        slope = Term(stacked[:, :, None] * by_knot, np.maximum(0.3, 0.1 * sizes[-1] / sizes), expected, _EPSILON)
        by_label = intercepts(len(logs), labels)[:, :, None, :] * by_knot[:, :, :, None]
        by_label = by_label.reshape(len(logs), labels, -1)
        slopes, offsets = fit_weights([slope, Term(by_label * (not keep_labels), 0.1)], texts.targets, base)
        return cls(weights, intercept, base, knots, slopes, offsets.reshape(-1, labels))

    def slope(self, lengths: np.ndarray) -> np.ndarray:
        shorter_than_any = np.sqrt(np.minimum(1, lengths / np.exp(self.knots[0])))
        return _interpolation(lengths, self.knots) @ self.slopes * shorter_than_any

    def probabilities(self, scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """NaN for a text of no usable length."""
        evidence = (scores @ self.weights + self.intercept) * self.slope(lengths)[:, None]
        logits = evidence + _interpolation(lengths, self.knots) @ self.offsets + self.base
        return np.where(lengths[:, None] > 0, softmax(logits), np.nan)


def _weights(
    texts: HeldOutScores,
    blends: np.ndarray,
    base: np.ndarray,
    keep_labels: bool,
    has_head_start: bool,
    optional: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    def fit(members: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        own_blends, weights = blends[blends[:, members].any(axis=1)][:, members], np.zeros(blends.shape[1])
        fit_own = _weights_with_head_start if has_head_start and len(own_blends) > 1 else _member_weights
        weights[members], intercept = fit_own(texts.of_members(members), own_blends, base, keep_labels)
        return weights, intercept, softmax(texts.scores @ weights + intercept + base)

    weights, intercept, probabilities = fit(slice(None))
    if optional is not None:
        plain_weights, plain_intercept, plain_probabilities = fit(~optional)
        if not _is_clearly_better(probabilities, plain_probabilities, texts.targets):
            return plain_weights, plain_intercept
    return weights, intercept


def _is_clearly_better(probabilities: np.ndarray, others: np.ndarray, targets: np.ndarray) -> bool:
    """In likelihood, and in accuracy by a standard error. Better probabilities alone may still get fewer right."""
    gain = log_loss(others, targets) - log_loss(probabilities, targets)
    changes = (probabilities.argmax(axis=1) == targets) * 1 - (others.argmax(axis=1) == targets)
    is_likelier = gain >= _LEAST_GAIN + _LEAST_GAIN_PER_AUTHOR * len(targets)
    return bool(is_likelier and changes.sum() > np.sqrt(np.count_nonzero(changes)))


def _weights_with_head_start(
    texts: HeldOutScores, blends: np.ndarray, base: np.ndarray, keep_labels: bool
) -> tuple[np.ndarray, np.ndarray]:
    def fit(members: slice, freedom: float) -> tuple[np.ndarray, np.ndarray, float]:
        own = texts.of_members(members)
        weights, intercept = _member_weights(own, blends[members, members], base, keep_labels, freedom)
        return weights, intercept, log_loss(softmax(own.scores @ weights + intercept + base), own.targets)

    authors, without_it = len(texts.targets), slice(-1)
    # A strong head start would widen the prior on the own members' weights, which few authors cannot fix.
    freedom = min(1, authors / _AUTHORS_FOR_FREE_WEIGHTS)
    weights, intercept, loss = fit(slice(None), freedom)
    least_gain = _LEAST_GAIN * min(1, authors / _FEW_AUTHORS) + _LEAST_GAIN_PER_AUTHOR * authors
    if weights[-1] > 0 and fit(without_it, freedom)[2] - loss >= least_gain:
        return weights, intercept
    weights, intercept, _ = fit(without_it, 1)
    return np.append(weights, 0), intercept


def _member_weights(
    texts: HeldOutScores, blends: np.ndarray, base: np.ndarray, keep_labels: bool, freedom: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Fits a mixture of the blends, then each member's departure from it under a ridge prior.

    The prior is narrow where the mixture is weak. Folds train on each other's labels, so unconstrained weights would
    find a pattern even in shuffled labels.
    """
    scores = texts.scores - texts.scores.mean(axis=1, keepdims=True)
    members = np.diag(1 / _member_sizes(scores, blends))
    blends = blends.T / _sizes(scores @ blends.T)
    terms = [Term(scores @ blends, 2.0, least=_EPSILON), Term(intercepts(*scores.shape[:2]) * (not keep_labels), 0.5)]
    mixture, intercept = fit_weights(terms, texts.targets, base)
    if keep_labels:
        return blends @ mixture, intercept
    spread = freedom * _RELATIVE_SPREAD * 2 * (scores @ blends @ mixture).std() + _LEAST_SPREAD
    mixture, intercept, departures = fit_weights([*terms, Term(scores @ members, spread)], texts.targets, base)
    return blends @ mixture + members @ departures, intercept


def _sizes(scores: np.ndarray) -> np.ndarray:
    """The typical size of each member's centred scores. With two labels, it is that of its margins."""
    return 2 * scores.std(axis=(0, 1)) + _EPSILON


def _member_sizes(scores: np.ndarray, blends: np.ndarray) -> np.ndarray:
    """Each is at least a part of what is usual in the member's blend.

    A member without useful terms gives everyone nearly the same score. Divided by so small a size, its weight would
    be huge, and ruin the answers of another fold's head, or the saved one, that does have such terms.
    """
    sizes = _sizes(scores)
    usual_by_blend = blends @ sizes / blends.sum(axis=1)
    return np.maximum(sizes, _LEAST_RELATIVE_SIZE * (usual_by_blend[:, None] * (blends > 0)).max(axis=0))


def _interpolation(lengths: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """[rows, knots]: the weights of linear interpolation, which is constant beyond the ends."""
    logs = np.log(np.maximum(lengths, 1))
    return np.column_stack([np.interp(logs, knots, one) for one in np.eye(len(knots))])
