r"""The Gaussian sequence model that stands in for the network's regressions.

A vector :math:`a` is held whitened, as :math:`\Sigma^{1/2} a`, so its squared length is a risk. To
leading order, ridge regression on the labels of a target :math:`t` returns :math:`L (t + \xi)`.
Here :math:`L = \Sigma (\Sigma + \kappa)^{-1}`, and :math:`\xi` is white Gaussian noise whose
variance is the fit's own test error over :math:`n` (Han and Xu, 2026). Random features emit a
second white noise :math:`\zeta`, whose variance is the squared norm of the weights over :math:`N`,
and the fit aims at :math:`t - \Sigma^{1/2} \zeta` to cancel it.

So each coordinate of each vector is a combination of a few *channels*: the constant 1, and Gaussian
variables that are drawn anew for each coordinate. A random vector is stored as its coefficients,
an array of shape (channels, d).
"""

import math
from dataclasses import dataclass

import numpy as np

from rfcore.twolayer.prediction.regression import Regression
from rfcore.twolayer.settings import Grid

# The second layer's targets: the signal, the label noise, the step's direction g, the signal less
# g (found without cancellation), and the feature z that the step moves.
TARGETS = 5
SIGNAL, NOISE, G, REMAINDER, Z = range(TARGETS)

# The channels: the constant, the randomness of z, the xi of g, and a xi and a zeta for each target.
CONSTANT, INITIAL, STEP = range(3)
XI, ZETA = slice(3, 3 + TARGETS), slice(3 + TARGETS, 3 + 2 * TARGETS)
BEFORE_FITS = (np.arange(ZETA.stop) < XI.start)[:, np.newaxis]  # a mask for the first three
UNIT = np.eye(ZETA.stop)[:, :, np.newaxis]  # UNIT[j] is the vector whose entries are channel j


@dataclass(frozen=True, eq=False)
class Rule:
    """A step along ``gain`` times a noisy copy of the signal."""

    gain: np.ndarray
    shortfall: np.ndarray  #: 1 - gain, free of cancellation
    is_fit: bool  #: whether the direction is itself a regression, as for WLR
    spare_samples: float  #: n, less the df2 of that regression


@dataclass(frozen=True, eq=False)
class SequenceModel:
    """The covariance matrix of the channels, the step's direction g, and the fit to each target."""

    channels: np.ndarray
    g: np.ndarray  #: not whitened
    errors: np.ndarray  #: each target minus its estimate, whitened
    weights: np.ndarray  #: not whitened, since the ridge penalises their plain length

    def mean(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return E <u, v>, for each u in a stack of random vectors and each v in another."""
        return _mean_products(self.channels, left, right)

    def covariance(
        self, us: np.ndarray, v: np.ndarray, xs: np.ndarray, y: np.ndarray
    ) -> np.ndarray:
        """Return the matrix of Cov(<u, v>, <x, y>), for each u and each x in two stacks.

        By Isserlis' formula each coordinate adds Cov(u, x) Cov(v, y) + E u E x Cov(v, y)
        + Cov(u, x) E v E y, and the same with x and y exchanged. That is linear in x, so we
        collect the factor of each of its coefficients.
        """
        with_u, with_v = self.channels @ us, self.channels @ v
        uy, vy = np.sum(with_u * y, axis=1), np.sum(with_v * y, axis=0)
        mean_u, mean_v, mean_y = us[:, CONSTANT], v[CONSTANT], y[CONSTANT]
        factors = with_u * (vy + mean_v * mean_y) + with_v * (uy + mean_u * mean_y)[:, np.newaxis]
        factors[:, CONSTANT] = mean_u * vy + mean_v * uy
        return _inner(factors, xs)


def sequence_model(
    grid: Grid, layer: Regression, theta: np.ndarray, noise_variance: float, rule: Rule
) -> SequenceModel:
    """Model one step and the fits after it, for the whitened signal ``theta``."""
    root = np.sqrt(grid.spectrum)
    signal = theta * UNIT[CONSTANT]
    z = root / math.sqrt(grid.N) * UNIT[INITIAL]

    # The step sees the signal less the network's initial output, and its own xi. A fit explains
    # part of that; the residual of the other rules is all of it.
    output = z / math.sqrt(grid.N)
    seen = signal - output + UNIT[STEP]
    h = rule.gain * seen
    remainder = rule.shortfall * signal + rule.gain * (output - UNIT[STEP])
    explained = rule.gain * rule.is_fit
    unexplained = rule.shortfall if rule.is_fit else 1.0
    step_residual = unexplained * (signal - output) - explained * UNIT[STEP]

    # A direction that was made from the second layer's labels repeats them in its predictions.
    shared = grid.n - layer.learned @ explained
    strength = 0.0 if grid.split else layer.missed @ rule.gain / shared
    echo = strength * unexplained * seen

    # A row for each target: its vector, its echo, its label noise.
    zero = np.zeros_like(h)
    rows = (signal, zero, 0), (zero, zero, 1), (h, echo, 0), (remainder, -echo, 0), (z, zero, 0)
    targets, echoes, noisy = map(np.array, zip(*rows, strict=True))
    aims = targets - root * UNIT[ZETA]
    weights = layer.learned * (aims + echoes + UNIT[XI]) / root
    errors = layer.stretch * (layer.missed * aims - layer.learned * echoes)
    errors -= layer.learned * UNIT[XI]

    # On one sample, n Cov(xi, xi') = E <residual, residual'> + shared label noise. The unknown is
    # on both sides. Each block is solved while its own entries are still zero, and dividing by
    # less than n adds that feedback.
    channels = np.zeros((len(UNIT), len(UNIT)))
    channels[INITIAL, INITIAL] = 1.0
    known = _mean_products(channels, step_residual, step_residual) + noise_variance
    channels[STEP, STEP] = known / rule.spare_samples
    if not grid.split:
        crossed = _mean_products(channels, step_residual, errors) + noise_variance * noisy
        channels[STEP, XI] = channels[XI, STEP] = crossed / shared
    label_noise = noise_variance * np.outer(noisy, noisy)
    channels[XI, XI] = (
        _mean_products(channels, errors, errors) + label_noise
    ) / layer.spare_samples

    # Likewise N Cov(zeta, zeta') = E <weights, weights'>, and what is missed of zeta adds to xi.
    channels[ZETA, ZETA] = _mean_products(channels, weights, weights) / layer.spare_features
    channels[XI, XI] += layer.leak * channels[ZETA, ZETA]
    return SequenceModel(channels, h / root, errors, weights)


def _mean_products(channels: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the matrix of E <u, v>, for each u in a stack of vectors and each v in another."""
    second_moments = channels.copy()
    second_moments[CONSTANT, CONSTANT] = 1.0
    return _inner(left, second_moments @ right)


def _inner(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Sum the products over channels and coordinates, for each pair from two stacks."""
    return left.reshape(*left.shape[:-2], -1) @ right.reshape(*right.shape[:-2], -1).T
