"""Choose a ridge and a bandwidth by leave-one-out."""

import functools

import numpy as np

from rfcore.tabular.residuals import by_gram
from rfcore.tabular.samples import Samples, Waves

WIDTH = 3000  # features by default, and the most in a search
RIDGES = np.logspace(-10, 1, 34)  # the Gram matrix is safe for these, to five digits or more
BANDWIDTHS = -5, -3, -1, 1, 3  # powers of 2 at which the search starts
TILT = 1.005  # the gain that a doubling must bring, since a wide kernel is ill conditioned
SEARCH_ROWS, SEARCH_SIDE = 5000, 1000  # the most rows in a search, and its largest Gram matrix


def ridge_path(
    samples: Samples, waves: Waves, bandwidth: float, ridges: np.ndarray, *, scored: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Return each ridge's leave-one-out error, and a column of coefficients for each."""
    rows_of = functools.partial(samples.features, waves, bandwidth)
    return by_gram(rows_of, len(waves), samples.y, len(samples) * ridges, scored=scored)


def choose_bandwidth(
    samples: Samples, waves: Waves, ridges: np.ndarray, rng: np.random.Generator
) -> float:
    """Return the bandwidth of least leave-one-out error, among powers of root 2."""
    is_wide = len(samples) <= len(waves)
    rows, width = (SEARCH_SIDE, WIDTH) if is_wide else (SEARCH_ROWS, SEARCH_SIDE)
    samples, waves = samples.at_most(rows, rng), waves[:width]

    @functools.cache
    def error(power: float) -> float:
        return ridge_path(samples, waves, 2.0**power, ridges)[0].min() * TILT**power

    best: float = min(BANDWIDTHS, key=error)
    for step in 1, 0.5:
        best = min(best, best - step, best + step, key=error)
    return 2.0**best
