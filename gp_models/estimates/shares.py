"""A group's shares, with draws from which their interval, and that of any difference, is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

DRAWS = 2000
TAIL = 0.025


@dataclass(frozen=True)
class Shares:
    """A share per label. `low` and `high` are [draws, labels], and differ where only bounds are known.

    `clipped` is what was cut off each draw to keep it between 0 and 1. A difference adds it back, since an error
    that pushes two groups past the same end does not make them equal.
    """

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    clipped: np.ndarray

    @classmethod
    def between(cls, estimate: np.ndarray, low: np.ndarray, high: np.ndarray) -> Self:
        """`low` and `high` are draws, or single rows that hold for every draw."""
        shape = DRAWS, len(estimate)
        return cls(estimate, np.broadcast_to(low, shape), np.broadcast_to(high, shape), np.broadcast_to(0.0, shape))

    @classmethod
    def unknown(cls, labels: int) -> Self:
        return cls.between(np.full(labels, np.nan), np.zeros(labels), np.ones(labels))

    @classmethod
    def pooled(cls, parts: Sequence[Self], sizes: Sequence[int]) -> Self:
        """The size-weighted mean. Parts without an estimate widen the interval, and are left out of the estimate."""
        estimates = np.array([part.estimate for part in parts])
        estimate = np.average(np.nan_to_num(estimates), axis=0, weights=~np.isnan(estimates[:, 0]) * sizes)
        draws = (np.average([getattr(part, name) for part in parts], 0, sizes) for name in ("low", "high", "clipped"))
        return cls(estimate, *draws)

    def spanning(self, other: Self, weight: float) -> Self:
        """An interval that spans both. `weight` is the other's part in the estimate."""
        estimate = (1 - weight) * self.estimate + weight * other.estimate
        return type(self)(estimate, np.minimum(self.low, other.low), np.maximum(self.high, other.high), self.clipped)

    def minus(self, other: Self) -> Self:
        low, high, clipped = self.low - other.high, self.high - other.low, self.clipped - other.clipped
        low, high = np.clip([np.minimum(low, low + clipped), np.maximum(high, high + clipped)], -1, 1)
        return self.between(self.estimate - other.estimate, low, high)

    def in_columns(self, known: Sequence[str], labels: Sequence[str]) -> Self:
        placing = np.equal.outer(known, labels).astype(float)
        return type(self)(*(values @ placing for values in (self.estimate, self.low, self.high, self.clipped)))

    @property
    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """The 95% interval."""
        low, high = np.quantile(self.low, TAIL, axis=0), np.quantile(self.high, 1 - TAIL, axis=0)
        return np.minimum(low, self.estimate), np.maximum(high, self.estimate)
