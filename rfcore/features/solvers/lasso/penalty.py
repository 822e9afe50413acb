"""How far each step may move the penalty.

Moving it at every step is fastest, but can cycle. When patience runs out it moves only from a
solved lasso, and only within a shrinking bracket of the value that meets the radius. In between
it stands still, and phi falls.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

PATIENCE = 30  # steps that may be spent on settling the penalty, and on polishing
SHRINK = 0.3  # least ratio of the penalty to the largest correlation
LEAP = 0.01  # the same, after a step that was all but exact


class Limits(NamedTuple):
    """The least, the likely and the greatest next penalty."""

    floor: float
    likely: float
    ceiling: float


@dataclass
class Penalty:
    """The penalty, in units of the largest correlation with y, and what is known of its goal."""

    value: float = 1.0
    goal: float = 0.0  # the last step's estimate of the value that meets the radius
    low: float = 0.0  # the bracket of that value
    high: float = 1.0
    settling: int = 0  # steps that reached their goal
    polishing: int = 0  # steps next to the optimum

    @property
    def exhausted(self) -> bool:
        """Whether so many steps were next to the optimum that more will not help."""
        return self.polishing > PATIENCE

    def limits(self, moduli: np.ndarray, weights: np.ndarray, overshoot: float) -> Limits:
        """Return the limits of the next step, from |g|, v and ``overshoot`` = |r| / radius - 1."""
        # A solved lasso has |g| = penalty on its support, and no larger |g| elsewhere.
        strongest = moduli.max()
        weakest = moduli.min(where=weights > 0, initial=math.inf)
        error = max(strongest / self.value - 1, abs(weakest / self.value - 1))
        if self.goal == self.value:
            self.settling += 1
        if error < 1e-4 and abs(overshoot) < 1e-6:
            self.polishing += 1

        if self.settling <= PATIENCE:
            floor = min((LEAP if error < 0.01 else SHRINK) * strongest, self.value)
            likely = max(self.goal, floor)
            return Limits(floor, likely, 2 * likely)
        if error > 1e-5:
            return Limits(self.value, self.value, self.value)
        return self._narrow(overshoot)

    def _narrow(self, overshoot: float) -> Limits:
        """Shrink the bracket from a solved lasso, and allow all but a tenth at each of its ends."""
        if overshoot > 0:  # the residual grows with the penalty
            self.high = self.value * (1 + 1e-4)
        else:
            self.low = self.value * (1 - 1e-4)
        tenth = (min(self.high, 4 * self.value) - self.low) / 10
        floor, ceiling = self.low + tenth, self.low + 9 * tenth
        return Limits(floor, min(max(self.value, floor), ceiling), ceiling)
