"""The table behind the Fourier features, against NumPy's exponential."""

import numpy as np
import pytest

from rfcore import fourier_features
from rfcore.features.phasors import LARGEST_ANGLE, TICK, TICKS


@pytest.mark.parametrize(
    "angles",
    [
        TICK * np.arange(-2 * TICKS, 2 * TICKS) / 2,
        LARGEST_ANGLE + np.linspace(-10, 10, 50_001),
        -np.geomspace(1e-300, LARGEST_ANGLE, 50_000),
        -np.geomspace(1e-300, 1e300, 50_000),
    ],
    ids=["on and between all ticks", "around the largest angle", "up to it", "of every size"],
)
def test_features_match_the_exponential(angles):
    features = fourier_features([[1.0]], [angles])[0]
    assert abs(features - np.exp(1j * angles)).max() < 1e-15
