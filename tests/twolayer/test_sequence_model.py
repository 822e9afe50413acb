"""The parts of the prediction that its agreement with a simulation is too coarse to test."""

import numpy as np
import pytest
from scipy.optimize import brentq

from rfcore.twolayer import power_law
from rfcore.twolayer.prediction.regression import regression
from rfcore.twolayer.prediction.sequence_model import SequenceModel


@pytest.mark.parametrize("N", [3000, 8000])
def test_ridgeless_random_features_have_their_classical_errors(N):
    # Up to terms in 1 / n, width adds n / (N - n) to the variance for noise of variance 1, and
    # kappa n / (N - n) times the squared weights to the bias.
    n, spectrum = 2000, 7 * power_law(6000, -0.3)
    kappa = brentq(lambda kappa: np.sum(spectrum / (spectrum + kappa)) - n, 1e-9, 1e3)
    df2 = np.sum((spectrum / (spectrum + kappa)) ** 2)
    fit = regression(spectrum, n, N, ridge=0)
    assert fit.amplification == pytest.approx(n / (n - df2) + n / (N - n), rel=10 / n)
    assert fit.width_penalty == pytest.approx(kappa * n / (N - n), rel=10 / n)


def test_inner_products_have_the_moments_of_gaussian_quadratic_forms():
    rng, d = np.random.default_rng(0), 2
    root = np.zeros((4, 4))
    root[1:, 1:] = rng.normal(size=(3, 3))  # channel 0 is the constant
    model = SequenceModel(root @ root.T, *[None] * 3)
    u, v, x, y = rng.normal(size=(4, 4, d))

    # Three Gauss-Hermite nodes for each variable integrate a quartic exactly.
    nodes, weights = np.polynomial.hermite_e.hermegauss(3)
    index = np.indices([3] * (3 * d)).reshape(3 * d, -1).T
    mass = np.prod(weights[index] / weights.sum(), axis=1)
    channels = root[:, 1:] @ nodes[index].reshape(-1, 3, d)
    channels[:, 0] = 1
    uv, xy = (np.vecdot((a * channels).sum(1), (b * channels).sum(1)) for a, b in ((u, v), (x, y)))
    assert model.mean(u, v) == pytest.approx(mass @ uv)
    covariance = mass @ (uv * xy) - (mass @ uv) * (mass @ xy)
    assert model.covariance(u[None], v, x[None], y).item() == pytest.approx(covariance)
