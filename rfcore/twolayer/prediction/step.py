r"""The error after the step, from the inner products of the sequence model.

The step turns one feature :math:`z` into :math:`z + \eta g`. By the Sherman-Morrison formula, the
second layer takes :math:`b g + w z` of the target :math:`t` from that feature, with

.. math:: b = \eta w = \eta^2 P / D, \qquad D = 1 + 2 \eta Q_z + \eta^2 Q,

and the other features fit what is left, :math:`u = t - b g - w z`. Here :math:`P`, :math:`Q` and
:math:`Q_z` are the *pulls* of :math:`t`, :math:`g` and :math:`z`: the inner products of :math:`g`
with the weights of their fits. The *cost* of two targets is the inner product of their errors.

A combination of the targets is an array of shape (targets, steps).
"""

import numpy as np

from rfcore.arguments import EPSILON
from rfcore.twolayer.prediction.regression import Regression
from rfcore.twolayer.prediction.sequence_model import (
    BEFORE_FITS,
    REMAINDER,
    SIGNAL,
    TARGETS,
    G,
    SequenceModel,
    Z,
)
from rfcore.twolayer.settings import Grid

ONE = np.eye(TARGETS)[:, :, np.newaxis]  # ONE[j] is target j alone
SLACK = 4  # with S samples to spare, the model itself may be off by SLACK / S


class Step:
    """One rule's step in the sequence model, at every step size of the grid, with 0 first.

    ``spare`` is the number of samples that the rule has to spare.
    """

    def __init__(self, grid: Grid, layer: Regression, model: SequenceModel, spare: float) -> None:
        self.grid, self.layer, self.spare = grid, layer, spare
        g, errors, weights, covariance = model.g, model.errors, model.weights, model.covariance
        self.mean_pulls, self.pulls = model.mean(weights, g), covariance(weights, g, weights, g)
        self.costs, self.lengths = model.mean(errors, errors), model.mean(weights, weights)
        self.g_cost_variance = covariance(errors[[G]], errors[G], errors[[G]], errors[G]).item()

        # The covariance of each pull with the cost of each target and g. The variance of xi follows
        # what a draw's targets leave unlearned, and that of zeta follows its weights.
        missed = errors * BEFORE_FITS
        self.pulls_with_costs = (
            covariance(weights, g, errors, errors[G])
            + covariance(weights, g, missed, missed[G]) * (layer.amplification - 1)
            + covariance(weights, g, weights, weights[G]) * layer.width_penalty
        )

        # eta = sin / cos, so that no step size overflows. D is scaled by cos^2 to match.
        eta = np.array([0.0, *grid.eta])
        self.cos = 1 / np.hypot(1, eta)
        self.sin = eta * self.cos
        self.penalty = self.cos**2 + 2 * self.sin * self.cos * self.mean_pulls[Z]
        self.D = self.penalty + self.sin**2 * self.mean_pulls[G]

    def error(self, *targets: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean squared error on the sum t of some targets, and the doubt about it.

        If g is nearly the signal and b nearly 1, the error is a tiny difference of large costs.
        It is then computed from the fit to t - g.
        """
        t = ONE[[*targets]].sum(axis=0)
        error, doubt = self._expand(t, taken=0)
        b = self.sin**2 * (self.mean_pulls @ t) / self.D
        near_one = np.abs(b - 1) < 1 / 2
        if SIGNAL in targets and near_one.any():
            less_g = t - ONE[SIGNAL] + ONE[REMAINDER]
            error, doubt = np.where(near_one, self._expand(less_g, taken=1), (error, doubt))
        # If shared labels multiply the error, it is mostly their echo, which the model has only
        # to leading order. Simulations show twice the usual gap there.
        mostly_echo = (error > 4 * error[0]) & (not self.grid.split)
        doubt = doubt * (1 + mostly_echo)
        # If the step removes nearly all the error, what is left is the error of g itself, which
        # the model has without a correction for finite sizes.
        mostly_g = error < error[0] / 10
        doubt = np.maximum(doubt, mostly_g * SLACK / self.spare)
        # Where the fit itself needs a large correction, rare draws carry more of the mean.
        return error, doubt * self.layer.stretch.max() ** 4

    def _expand(self, rest: np.ndarray, taken: int) -> tuple[np.ndarray, np.ndarray]:
        """Expand the error on the target ``rest`` + ``taken`` g, to second order in the pulls."""
        sin, cos, D, costs, pulls = self.sin, self.cos, self.D, self.costs, self.pulls

        # At the mean pulls: the moved feature f, and what it leaves to the others.
        P, Q = self.mean_pulls @ rest, self.mean_pulls[G]
        b_less_taken = (sin**2 * P - taken * self.penalty) / D
        w = sin * cos * (P + taken * Q) / D
        u = rest - b_less_taken * ONE[G] - w * ONE[Z]
        f = sin * ONE[G] + cos * ONE[Z]
        leading, curvature = _form(u, costs, u), _form(f, costs, f)

        # The weight of f adapts to each draw: it moves by sin / D times the change in u's pull.
        jitter = (sin / D) ** 2 * _form(u, pulls, u) * curvature
        drift = 2 * (sin / D) ** 2 * _form(f, pulls, u) * _form(u, costs, f)
        adaptation = -2 * sin**2 / D * _form(u, self.pulls_with_costs, u)

        # Two terms in 1/N, which matter only if the rest nearly vanishes. The feature keeps part of
        # the weight that it had before the step, and the second layer's length, 1 in mean, varies.
        old_weight = _form(u, self.lengths, u) * (cos / D) ** 2
        width = (old_weight * sin**2 * costs[G, G] + 2 * w**2 * costs[Z, Z]) / self.grid.N
        width *= 1 - self.layer.learned.sum() / self.grid.N  # an interpolation: the unused share
        correction = jitter + drift + adaptation
        error = leading + correction + width

        # The doubt estimates the neglected terms, from the relative deviations of D and of the
        # curvature. The model holds the step's xi at its mean variance, which adds to the second.
        spread = sin * np.sqrt(np.abs(_form(f, pulls, f))) / D
        unsteady = (self.layer.amplification * sin**2 / curvature) ** 2 * self.g_cost_variance
        unsteady += SLACK / self.spare
        neglected = [
            np.abs(correction) * spread,
            (np.abs(jitter) + np.abs(drift) + np.abs(adaptation)) * spread**2 / 3,
            jitter * unsteady * self.penalty / D,
            width / 2,  # an interpolation must not be most of the answer
            1e3 * EPSILON * _form(np.abs(u), np.abs(costs), np.abs(u)),
        ]
        if not self.grid.split:  # shared labels can undo an increase, or thicken the tail of 1 / D
            neglected += [1.5 * correction, 3 * np.abs(correction) * spread**2]
        doubt = np.fmax.reduce(np.array(neglected) / error, initial=0)
        doubt *= 1 + SLACK / min(self.grid.n, self.grid.N)
        return error, np.where(error < 0, np.inf, doubt)


def _form(left: np.ndarray, matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Apply a bilinear form to two combinations, at each step size."""
    return np.vecdot(left.T, (matrix @ right).T)
