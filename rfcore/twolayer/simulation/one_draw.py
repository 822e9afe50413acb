r"""The errors of a draw after the first-layer step, at every point of a grid.

With :math:`z = W_0 a / \|a\|`, :math:`\delta = \eta \|a\|` and the direction :math:`g` of NS (4),

.. math:: W_1 W_1^\top = W_0 W_0^\top + \delta (z g^\top + g z^\top) + \delta^2 g g^\top.

By the Woodbury identity the estimate after the step is the random-feature estimate plus
:math:`\beta_z Rz + \beta_g Rg`, where :math:`Rv` is the part of :math:`v` that random features
fail to recover from :math:`Xv`. So a draw needs one factorisation, a direction costs
:math:`O(nd)`, and a step size costs :math:`O(1)`. :func:`fit_draw` reduces a draw to a few numbers
for each direction, and :func:`all_errors` takes every step in many draws at once.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rfcore.twolayer.settings import Grid
from rfcore.twolayer.simulation.network import Network, Ridge, Sample

Z, G, SIGNAL, NOISE = range(4)  # the four targets that matter to a step along g


class Fits(NamedTuple):
    """A draw's fits to the four targets. The arrays start with axes (lambda2, signal, noise, g)."""

    length: float  #: of the second layer a
    gaps: np.ndarray  #: 1 - (Xz)' K^-1 Xz, with the one axis lambda2
    products: np.ndarray  #: s' K^-1 t, where s is the labels of z or g, and t those of a target
    coordinates: np.ndarray  #: a column for what is missed of each target, in an orthonormal basis


def fit_draw(grid: Grid, network: Network, sample: Sample, first: Sample) -> Fits:
    """Take the directions from ``first``, and fit random features to ``sample``."""
    length = math.sqrt(network.a @ network.a)
    output = 0.0 if network.W is None else network.outputs(sample, network.a[None])
    targets, labels = _targets(grid, sample, _directions(grid, first, output))
    fours = _fours(*grid.shape[:2], len(grid.rule) * len(grid.lambda1))
    gaps, products, coordinates = [], [], []
    for ridge in grid.lambda2:
        fit = Ridge(sample, ridge, network)
        white = fit.whiten(labels)
        white_z, missed_z, gap = fit.refit(network.a / length)
        missed = network.outputs(sample, np.concatenate([-fit.layers(white), missed_z[None]]))
        missed[:-1] += targets
        white = np.concatenate([white.T, white_z[None]])[fours]
        missed = (missed * np.sqrt(grid.spectrum))[fours]
        gaps.append(gap)
        products.append(white[..., :SIGNAL, :] @ white.mT)
        # Every error lies in the span of these four vectors. Their coordinates give its norm as a
        # sum of squares, where their Gram matrix would lose a small norm to rounding.
        coordinates.append(np.linalg.qr(missed.mT, mode="r"))
    return Fits(length, np.array(gaps), np.array(products), np.array(coordinates))


def linear_errors(grid: Grid, sample: Sample) -> np.ndarray:
    """Return the errors of plain linear regression, with axes (3, lambda2, signal, noise)."""
    targets, labels = _targets(grid, sample, np.empty((0, grid.d)))
    missed = np.array([targets - _regress(sample, ridge, labels) for ridge in grid.lambda2])
    missed *= np.sqrt(grid.spectrum)
    noise = np.sqrt(grid.noise_variance)[:, None] * missed[:, :1, None]
    return _squares(missed[:, 1:, None], noise)


def all_errors(grid: Grid, fits: Sequence[Fits], linear: Sequence[np.ndarray | None]) -> np.ndarray:
    """Return the errors, given each trial's :func:`fit_draw` and :func:`linear_errors`.

    The shape is (3, 3, trials, points): the model (after the step, random features, linear
    regression), then bias, variance and risk, and last the rows of ``grid.points()``.
    At infinite width ``linear`` is not used, as random features are linear regression.
    """
    stepped = _after_step(grid, *map(np.array, zip(*fits, strict=True)))
    features = stepped[..., :1]
    plain = features if math.isinf(grid.N) else np.array(linear).swapaxes(0, 1)[..., None, None]
    errors = np.array(np.broadcast_arrays(stepped[..., 1:], features, plain))
    return np.moveaxis(errors, 3, -2).reshape(3, 3, len(fits), -1)  # lambda2 comes before eta


def _regress(sample: Sample, ridge: float, labels: np.ndarray) -> np.ndarray:
    """Return the estimate of plain linear regression, in a row for each column of labels."""
    network = Network.infinite(sample.rows)
    fit = Ridge(sample, ridge, network)
    return network.outputs(sample, fit.layers(fit.whiten(labels)))


def _directions(grid: Grid, first: Sample, output: np.ndarray | float) -> np.ndarray:
    """Return NS (4), given W0 a: a row for each signal, noise, rule and lambda1."""
    clean = (grid.signals - output / math.sqrt(grid.N)) @ first.X.T
    residuals = clean[:, None] + np.sqrt(grid.noise_variance)[:, None] * first.noise
    residuals = residuals.reshape(-1, first.rows)
    gradient = residuals @ first.X / first.n
    directions = []
    for rule, ridge in itertools.product(grid.rule, grid.lambda1):
        if rule == "wlr":
            directions.append(_regress(first, ridge, residuals.T))
        else:
            directions.append(gradient if rule == "gd" else gradient / (grid.spectrum + ridge))
    return np.concatenate(directions, axis=1).reshape(-1, grid.d)


def _targets(grid: Grid, sample: Sample, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the targets in rows and their labels in columns: unit noise, signals, directions."""
    targets = np.concatenate([np.zeros((1, grid.d)), grid.signals, directions])
    labels = targets @ sample.X.T
    labels[0] = sample.noise
    return targets, labels.T


@functools.lru_cache(maxsize=1)
def _fours(signals: int, noises: int, rules: int) -> np.ndarray:
    """Return the rows of each direction's four targets, if z follows those of :func:`_targets`."""
    rows = np.empty((signals, noises, rules, 4), dtype=int)
    rows[..., NOISE], rows[..., Z] = 0, -1
    rows[..., SIGNAL] = 1 + np.arange(signals)[:, None, None]
    rows[..., G] = 1 + signals + np.arange(signals * noises * rules).reshape(rows.shape[:-1])
    return rows


def _after_step(
    grid: Grid, length: np.ndarray, gap: np.ndarray, products: np.ndarray, coordinates: np.ndarray
) -> np.ndarray:
    """Return errors with axes (3, trial, lambda2, signal, noise, g, eta), with eta = 0 first."""
    length, gap = length[:, None, None, None, None, None], gap[..., None, None, None, None]
    with_z, with_g = np.moveaxis(products, (-2, -1), (0, 1))[..., None]

    # delta = sin / cos, so that no step size overflows.
    delta = length * np.array([0.0, *grid.eta])
    cos = 1 / np.hypot(1, delta)
    sin = delta * cos
    gg, pivot = with_g[G], cos + sin * with_g[Z]
    determinant = sin**2 * gg * gap + pivot**2
    missed = np.moveaxis(coordinates, -1, 0)[..., None, :]

    def error(target: int) -> np.ndarray:
        zt, gt = with_z[target], with_g[target]
        beta_z = sin * (pivot * gt - sin * gg * zt) / determinant
        beta_g = sin * (pivot * zt + sin * gap * gt) / determinant
        return missed[target] - beta_z[..., None] * missed[Z] - beta_g[..., None] * missed[G]

    return _squares(error(SIGNAL), error(NOISE) * np.sqrt(grid.noise_variance)[:, None, None, None])


def _squares(signal: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return bias, variance and risk, from the two parts of the error along the last axis."""
    total = signal + noise
    squares = np.empty((3, *total.shape[:-1]))
    for index, part in enumerate((signal, noise, total)):
        squares[index] = np.vecdot(part, part)
    return squares
