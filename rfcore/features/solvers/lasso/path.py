"""The lasso's main loop: choose a few columns, take a step on them, and offer the result."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy.linalg import get_lapack_funcs

from rfcore.arguments import EPSILON
from rfcore.features.solvers.lasso.gradient import Start, approach
from rfcore.features.solvers.lasso.model import Model
from rfcore.features.solvers.lasso.penalty import Limits, Penalty
from rfcore.features.solvers.lasso.ridge import Ridge, correlate, factorise, norm, working_set

STEPS = 1000
NEWCOMERS = 30  # columns that may join in one step, or half the support if that is more
CROWDED = 0.7  # the strongest columns are near copies if they have this coherence
SPREAD = 10  # newcomers are then picked from this many times as many candidates
FEW_ROWS = 64  # with fewer, Newton's steps are so cheap that gradient steps save little
TALL = 0.6  # with fewer columns than this for each row, a QR of the working set saves time


def follow(A: np.ndarray, y: np.ndarray, radius: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield coefficients c, and a z with max|A* z| <= 1, whenever the residual meets ``radius``.

    ``y`` is a unit vector of the dtype of ``A``, and ``0 < radius < 1``. The iterates end when
    rounding error stops their progress; judging them is left to the caller.
    """
    correlations = correlate(A, y)
    scale = float(np.abs(correlations).max())  # dividing A by this keeps its squares finite
    if scale == 0:
        return
    start = Start(np.zeros_like(correlations), y, correlations / scale, 1.0)
    crowded = _coherence(A, scale, start.correlations) > CROWDED
    if len(A) >= FEW_ROWS and not crowded:  # among near copies, gradient steps crawl
        start = yield from approach(A, scale, start, radius)
    coef, residual, correlations, value = start
    weights, moduli = np.abs(coef) / value, np.abs(correlations)
    penalty = Penalty(value, goal=start.goal(radius))
    aim, factor = radius, None

    for step in range(STEPS):
        # 1. Choose the range of the penalty, and the columns B that may carry weight.
        limits = penalty.limits(moduli, weights, overshoot=norm(residual) / aim - 1)
        work = working_set(weights, moduli, limits.likely, NEWCOMERS, SPREAD if crowded else 1)
        if penalty.exhausted or not len(work):
            return
        B = A[:, work] * (1 / scale)
        old = Ridge(weights[work], coef[work], residual, correlations[work])

        # 2. Aim inside the radius, by as much as rounding can add to y - B c.
        rounding = EPSILON * norm(B.T) / math.sqrt(len(work))  # of a product with a unit vector
        noise = 4 * (EPSILON + rounding * norm(old.coef))
        aim = max(radius - noise, radius / 2)
        drift = y - B @ old.coef - residual  # what the updates of r have lost
        if norm(drift) < noise:
            drift[:] = 0

        # 3. Take the step, and correlate every column with the new residual.
        if len(work) < TALL * len(B):
            new, goal, factor = _step_in_span(B, old, drift, limits, aim**2, rough=step == 0)
        else:
            new, goal, factor = _step(B, old, drift, limits, aim**2, factor)
        penalty.goal, penalty.value = goal, max(goal, limits.floor)
        weights[work], coef[work], residual = new.weights, new.coef, new.residual
        correlations = correlate(A, residual) / scale
        moduli = np.abs(correlations)

        # 4. If the residual is short enough, offer it as the dual vector z = r / max|A* r|.
        length, strongest = norm(residual), moduli.max()
        if strongest < 1e5 * rounding * length:  # too few digits are left for a certificate
            return
        if length < aim * (1 + 1e-6):
            yield coef / scale, residual / (scale * (strongest + rounding * length))


def _coherence(A: np.ndarray, scale: float, correlations: np.ndarray) -> float:
    """Return 1 if the k strongest columns are all equal, and 1 / k if they are orthonormal."""
    strongest = np.argsort(np.abs(correlations))[-NEWCOMERS:]
    B, g = A.take(strongest, axis=1) * (1 / scale), correlations[strongest]
    return (norm(B @ g) / (norm(B) * norm(g))) ** 2


def _step(
    B: np.ndarray, old: Ridge, drift: np.ndarray, limits: Limits, room: float, U: np.ndarray | None
) -> tuple[Ridge, float, np.ndarray]:
    """Return the next regression, the penalty that would give |r|^2 = ``room``, and the new U."""
    if U is None:  # this also mends a start at which c = V g holds only roughly
        old, U = old.reweigh(B, old.weights, drift)
        drift = np.zeros_like(drift)
    model = Model(B, U, old)
    bold, goal = model.bold_step(limits, room)
    penalty = max(goal, limits.floor)
    for weights in chain([bold], model.cautious_steps(penalty)):  # until phi falls
        new, U = old.reweigh(B, weights, drift)
        if new.improves_on(old, penalty):
            break
    return new, goal, U


def _step_in_span(
    B: np.ndarray, old: Ridge, drift: np.ndarray, limits: Limits, room: float, rough: bool
) -> tuple[Ridge, float, None]:
    """Take the same step on the k x k triangle of B = QR, which overwrites B.

    In the basis Q, the weights move only the first k entries of the residual. A ``rough`` start
    has c = V g only nearly, and may have a large drift.
    """
    k = B.shape[1]
    qr, multiply_by_q = get_lapack_funcs(("geqrf", "ormqr"), (B,))
    packed, tau = qr(B, lwork=32 * k, overwrite_a=True)[:2]  # R, and below it Q as reflections
    R = np.tril(packed[:k].T).T  # in the column-major order that LAPACK reads without a copy
    adjoint = "C" if B.dtype.kind == "c" else "T"
    both = np.array([old.residual, drift]).T
    residual, drift = multiply_by_q("L", adjoint, packed, tau, both, 2)[0].T

    inside, outside = residual[:k], residual[k:]
    room_inside = room - norm(outside + drift[k:] if rough else outside) ** 2
    U = None if rough else factorise(R, old.weights)
    new, goal, _ = _step(R, old._replace(residual=inside), drift[:k], limits, room_inside, U)

    residual = np.concatenate([new.residual, outside + drift[k:]])
    residual = multiply_by_q("L", "N", packed, tau, residual[:, None], 1)[0][:, 0]
    return new._replace(residual=residual), goal, None
