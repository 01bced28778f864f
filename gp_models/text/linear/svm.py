"""Linear SVMs on streamed rows, under a term weighting. One pass over a row updates a model for each fold.

They minimise the squared hinge loss by dual coordinate descent, as liblinear does, with `C = 1 / (2 * penalty)` and
balanced classes. Shards are visited in turn (Yu, Hsieh, Chang and Lin 2010), so only weights and duals stay in memory.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numba import njit

from gp_models.shards.rows import Shards
from gp_models.text.features.ngrams import NgramCounts
from gp_models.text.linear.lanes import LANES, load, plus, repeated, store, times, zero_rows

# The square of the constant feature that carries the intercept.
_BIAS = 0.1
_LOG_COUNTS = 1 + np.log(np.arange(1024, dtype=np.float32).clip(1))


@dataclass(frozen=True)
class TermRows:
    """A shard's counts. `terms` has the models' term for each of its columns, or -1."""

    counts: NgramCounts
    terms: np.ndarray

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, counts=self.counts[rows])

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        return self.counts.counts, self.counts.columns, self.counts.starts, self.counts.ends, self.terms


class Svms:
    """Up to `LANES` models. A row `x` of `1 + log(count)` scores `x @ weights / norm(x * scales) + intercept`.

    `scales` is [terms, models], and 0 for a term that a model lacks.
    """

    def __init__(self, scales: np.ndarray) -> None:
        self._count = scales.shape[1]
        # Each term's weights lie beside its squared scales, since they are read together.
        self._terms, self._intercepts = zero_rows(2 * len(scales)), np.zeros(LANES)
        self._terms[1::2, : self._count] = scales**2

    @property
    def weights(self) -> np.ndarray:
        return self._terms[::2, : self._count]

    @property
    def intercepts(self) -> np.ndarray:
        return self._intercepts[: self._count]

    def fit(
        self,
        shards: Shards[TermRows],
        trains: np.ndarray,
        is_positive: np.ndarray,
        penalty: float,
        epochs: int,
        seed: int,
    ) -> Self:
        """`trains` is [rows, models]. The order of the rows is the same for all, so no model depends on the others."""
        positive_shares = (trains & is_positive[:, None]).sum(axis=0) / trains.sum(axis=0)
        penalties = 2 * penalty * np.stack([1 - positive_shares, positive_shares])
        duals = np.zeros(trains.shape)
        rng, by_shard = np.random.default_rng(seed), shards.rows_by_shard()
        for _ in range(epochs):
            for number in rng.permutation(len(by_shard)):
                rows = rng.permutation(by_shard[number])
                if len(rows := rows[trains[rows].any(axis=1)]):
                    problem = rows, trains, is_positive, penalties
                    _descend(shards.load(rows).arrays, *problem, self._terms, self._intercepts, duals)
        # Without any term the exact intercept is 0. What the descent leaves is noise, which the stack would scale up.
        self.intercepts[~self.weights.any(axis=0)] = 0
        return self

    def margins(self, rows: TermRows) -> np.ndarray:
        """[rows, 2, models]: the scores, and the inverse norms."""
        products, squares = _products_of_rows(rows.arrays, self._terms)[:, :, : self._count].swapaxes(0, 1)
        factors = np.where(squares > 0, squares, np.inf).astype(float) ** -0.5
        return np.stack([products * factors + self.intercepts, factors], axis=1)


@njit(cache=True, nogil=True)
def _read_row(arrays: tuple, row: int, terms: np.ndarray, values: np.ndarray) -> int:
    """Fills in the row's known terms and their values, and returns how many there are."""
    counts, columns, starts, ends, terms_by_column = arrays
    size = 0
    for entry in range(np.uint64(starts[row]), np.uint64(ends[row])):
        count, term = counts[entry], terms_by_column[np.uint32(columns[entry])]
        terms[size] = term
        values[size] = _LOG_COUNTS[count] if count < len(_LOG_COUNTS) else 1 + np.log(np.float32(count))
        size += term >= 0
    return size


@njit(cache=True, nogil=True)
def _products(terms: np.ndarray, values: np.ndarray, models: np.ndarray, sums: np.ndarray) -> None:
    """Writes each model's `x @ weights` to `sums[0]`, and its `norm(x * scales) ** 2` to `sums[1]`."""
    products, squares = repeated(0), repeated(0)
    for entry in range(len(terms)):
        value, row = repeated(values[entry]), 2 * terms[entry]
        products = plus(products, times(value, load(models, row)))
        squares = plus(squares, times(times(value, value), load(models, row + 1)))
    store(sums, 0, products)
    store(sums, 1, squares)


@njit(cache=True, nogil=True)
def _products_of_rows(arrays: tuple, models: np.ndarray) -> np.ndarray:
    terms, values = np.empty(len(models) + 1, np.int32), np.empty(len(models) + 1, np.float32)
    sums = np.empty((len(arrays[2]), 2, LANES), np.float32)
    for row in range(len(sums)):
        size = _read_row(arrays, row, terms, values)
        _products(terms[:size], values[:size], models, sums[row])
    return sums


@njit(cache=True, nogil=True)
def _descend(
    arrays: tuple,
    rows: np.ndarray,
    trains: np.ndarray,
    is_positive: np.ndarray,
    penalties: np.ndarray,
    models: np.ndarray,
    intercepts: np.ndarray,
    duals: np.ndarray,
) -> None:
    """One step for each row of `arrays`. `rows` are their numbers among all shards."""
    terms, values = np.empty(len(models) + 1, np.int32), np.empty(len(models) + 1, np.float32)
    sums, changes = np.empty((2, LANES), np.float32), np.empty((1, LANES), np.float32)
    for place, row in enumerate(rows):
        size = _read_row(arrays, place, terms, values)
        _products(terms[:size], values[:size], models, sums)
        sign, changes[:] = 1.0 if is_positive[row] else -1.0, 0
        for model in np.flatnonzero(trains[row]):
            factor, penalty = sums[1, model] ** -0.5 if sums[1, model] else 0.0, penalties[int(is_positive[row]), model]
            margin = sign * (sums[0, model] * factor + intercepts[model])
            step = max(
                (1 - margin - penalty * duals[row, model]) / ((factor > 0) + _BIAS + penalty), -duals[row, model]
            )
            duals[row, model] += step
            intercepts[model] += _BIAS * step * sign
            changes[0, model] = step * sign * factor
        change = load(changes, 0)
        for entry in range(size if changes.any() else 0):
            weights = 2 * terms[entry]
            update = times(times(change, repeated(values[entry])), load(models, weights + 1))
            store(models, weights, plus(load(models, weights), update))
