"""A group's shares, with draws from which their interval, and that of any difference, is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

DRAWS = 2000
TAIL = 0.025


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
    def exact(cls, shares: np.ndarray) -> Self:
        draws = np.tile(shares, (DRAWS, 1))
        return cls(shares, draws, draws)

    @classmethod
    def pooled(cls, parts: Sequence[Self], sizes: Sequence[int]) -> Self:
        """The estimate is that of the parts that have one, while the interval allows for all."""
        known = [index for index, part in enumerate(parts) if not np.isnan(part.estimate[0])]
        estimate = np.average([parts[each].estimate for each in known], axis=0, weights=[sizes[each] for each in known])
        low, high = (np.average([getattr(part, end) for part in parts], 0, sizes) for end in ("low", "high"))
        return cls(estimate, low, high)

    def spanning(self, other: Self, weight: float) -> Self:
        """An interval that spans both. `weight` is the other's part in the estimate."""
        estimate = (1 - weight) * self.estimate + weight * other.estimate
        return type(self)(estimate, np.minimum(self.low, other.low), np.maximum(self.high, other.high))

    def minus(self, other: Self) -> Self:
        return type(self)(self.estimate - other.estimate, self.low - other.high, self.high - other.low)

    def in_columns(self, known: Sequence[str], labels: Sequence[str]) -> Self:
        placing = np.equal.outer(known, labels).astype(float)
        return type(self)(self.estimate @ placing, self.low @ placing, self.high @ placing)

    @property
    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """95%."""
        low, high = np.quantile(self.low, TAIL, axis=0), np.quantile(self.high, 1 - TAIL, axis=0)
        return np.minimum(low, self.estimate), np.maximum(high, self.estimate)
