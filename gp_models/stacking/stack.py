"""The stack: it calibrates the text views' scores, then fuses the result with the other views'."""

from dataclasses import dataclass

import numpy as np

from gp_models.stacking.calibration import Calibration
from gp_models.stacking.fusion import LearnedFusion


@dataclass(frozen=True)
class Stack:
    """`prior` has the labels' training shares, and `scripts` the alphabets whose letters count as usable text.

    Without a `fusion` that has learned their weight, photos count through the paper's rule.
    """

    classes: np.ndarray
    prior: np.ndarray
    scripts: list[str]
    calibration: Calibration
    fusion: LearnedFusion | None

    def shares(self, given: dict[str, float]) -> np.ndarray:
        """A share per label. Those not `given` divide the rest as they did in training."""
        shares = np.array([given.get(label, 0.0) for label in self.classes])
        rest = ~np.isin(self.classes, list(given))
        shares[rest] = (1 - sum(given.values())) * self.prior[rest] / self.prior[rest].sum()
        return shares / shares.sum()
