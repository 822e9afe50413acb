"""First-order steps, which solve a well-conditioned lasso and give a start to a harder one.

A step cuts t times the penalty off each modulus of a vector u, stopping at zero, to give c. Then
it finds the next u by two products with the working set, where Newton's step has to factorise.
The products are in single precision. They only find corrections, and each round of steps starts
from the exact y - B c, so the answer can pass the same test as Newton's.
"""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs

from rfcore.arguments import EPSILON
from rfcore.features.solvers.lasso.ridge import correlate, factorise, norm, working_set

ROUNDS = 20
NEWCOMERS = 80  # columns that may join in one round, or half the support if that is more
NEAR = 0.9  # a column may join once its correlation is this share of the penalty
SHRINK = 0.1  # least ratio of a round's penalty to the largest correlation at its start
LEAST_PENALTY = 1e-6  # below it, y - B c has too few digits left for a certificate
WIDE = 0.6  # with fewer non-zeros than this for each row, Newton's method beats splitting
STAY = 0.6  # the support is still filling up while this share of the newcomers stay
ASTRAY = 1.5  # a round has failed if it leaves a correlation this many times its penalty
Aim = tuple[float, float, float]  # of a round: the radius, the least penalty and the tolerance


class Start(NamedTuple):
    """Coefficients c, with r near y - A c, g = A* r and the penalty that led to them."""

    coef: np.ndarray
    residual: np.ndarray
    correlations: np.ndarray
    penalty: float

    def goal(self, radius: float) -> float:
        """Return the penalty if it led close to ``radius``, and else 0, for unknown."""
        return self.penalty if self.coef.any() and norm(self.residual) < 1.05 * radius else 0.0


def approach(
    A: np.ndarray, scale: float, at: Start, radius: float
) -> Generator[tuple[np.ndarray, np.ndarray], None, Start]:
    """Improve on c = 0 for the matrix A / ``scale``, until Newton's method would be quicker.

    It yields candidates as ``path.follow`` does, and returns the place to go on from.
    """
    y, work, error = at.residual, np.zeros(0, int), 1.0
    moduli, split = np.abs(at.correlations), False
    for _ in range(ROUNDS):
        # 1. Choose the least penalty, and new columns if any outside the working set exceed it.
        floor = min(SHRINK * moduli.max(), 0.7 * at.penalty)
        likely = at.goal(radius) or floor
        if floor < LEAST_PENALTY:
            break
        if (np.delete(moduli, work) > likely).any():
            work = np.sort(working_set(at.coef, moduli, NEAR * likely, NEWCOMERS))
            B = A.take(work, axis=1)
            single, ridge = _single(B, scale), None

        # 2. Solve on the working set, more exactly as the optimum comes near.
        inside = at._replace(coef=at.coef[work], correlations=at.correlations[work])
        tolerance = max(0.07 * min(error, 1) ** 2, min(6e-8, error / 20))
        aim = radius, floor, tolerance
        if split:
            if ridge is None:  # a cut of a few typical coefficients converges fastest
                t = 3 * np.abs(at.coef[at.coef != 0]).mean() / at.penalty
                ridge = t, factorise(single, np.full(len(work), t))
            drift = y - B @ (inside.coef / scale) - at.residual
            c, residual, penalty, solved = _split(single, *ridge, inside, drift, aim)
        else:
            c, penalty, solved = _descend(single, inside, aim)
            residual = y - B @ (c / scale)
        if not (c.any() and math.isfinite(norm(c) + penalty)):
            break

        # 3. Correlate every column with the residual, and offer it as the dual vector.
        coef = np.zeros_like(at.coef)
        coef[work] = c
        at = Start(coef, residual, correlate(A, residual) / scale, penalty)
        moduli, length = np.abs(at.correlations), norm(residual)
        last, error = error, max(moduli.max() / penalty - 1, abs(length / radius - 1))
        if error < 1e-5:
            rounding = EPSILON * norm(single) / math.sqrt(len(c))
            yield coef / scale, residual / (scale * (moduli.max() + rounding * length))

        # 4. Steps that go astray give way to Newton. So do slow ones once the support has filled
        # up, or to splitting if it is large.
        if not (solved or split) and moduli[work].max() > ASTRAY * penalty:
            break
        before, after = int(np.count_nonzero(inside.coef)), int(np.count_nonzero(c))
        slow = not (solved or error < last / 100)
        if split or after - before <= STAY * (len(c) - before):
            if slow and (split or after < WIDE * len(A)):
                break
            split = split or slow or after > len(A)
    return at


@np.errstate(all="ignore")
def _single(B: np.ndarray, scale: float) -> np.ndarray:
    """Return B / ``scale`` in single precision."""
    single = np.empty(B.shape, np.complex64 if B.dtype.kind == "c" else np.float32)
    np.multiply(B.view(float), 1 / scale, out=single.view(np.float32))
    return single


@np.errstate(all="ignore")  # a step that leaves the range of single precision is discarded
def _descend(B: np.ndarray, at: Start, aim: Aim) -> tuple[np.ndarray, float, bool]:
    """Return c and the penalty after a round of gradient steps, and whether they came to rest.

    Here u = c + t g. The lengths t are Barzilai and Borwein's estimates of 1 / curvature, in turn.
    """
    c, g, penalty = at.coef, at.correlations, at.penalty
    radius, floor, tolerance = aim
    spare = radius**2 - norm(at.residual) ** 2
    t = (norm(g) / norm(B @ g.astype(B.dtype))) ** 2
    for step in range(12 + len(c) // 4):  # roughly the cost of a Newton step
        # At curvature 1 / t the new residual meets the radius if the parts cut off from u have
        # squares that add up to `room`. A modulus below the cut loses all of itself.
        u = c + t * g
        moduli, room = np.abs(u), t * (spare + t * norm(g) ** 2)
        lost = moduli[moduli < t * penalty]
        share = max(room - lost.dot(lost), 0) / max(len(c) - len(lost), 1)
        cut = max(math.sqrt(share), t * floor)
        new = u * (1 - cut / np.maximum(moduli, cut))
        move, c, penalty = new - c, new, cut / t
        if (moved := norm(move)) < math.sqrt(len(c)) * tolerance * cut:
            return c, penalty, True

        image = B @ move.astype(B.dtype)
        turn, pushed = correlate(B, image), norm(image)
        spare += 2 * np.vdot(g, move).real - pushed**2
        g = g - turn
        t = (pushed / norm(turn[moduli > cut]) if step % 2 else moved / pushed) ** 2
    return c, penalty, False


@np.errstate(all="ignore")
def _split(
    B: np.ndarray, t: float, U: np.ndarray, at: Start, drift: np.ndarray, aim: Aim
) -> tuple[np.ndarray, np.ndarray, float, bool]:
    """Return c, r, the penalty and the same flag, after Douglas-Rachford splitting (ADMM).

    Each solves a ridge regression centred on w = 2 c - u, for r = M^-1 (y - B w), where
    M = I + t B B* = U* U. Then u moves along t g - (u - c), which is 0 at the lasso's solution.
    """
    radius, floor, tolerance = aim
    solve, penalty = get_blas_funcs("trsv", (B,)), at.penalty
    u, first_centre = at.coef + t * at.correlations, at.coef - t * at.correlations
    for _ in range(12 + len(u) // 4):
        cut = t * penalty
        c = u * (1 - cut / np.maximum(np.abs(u), cut))
        right_side = drift - B @ (2 * c - u - first_centre).astype(B.dtype)
        change = solve(U, solve(U, right_side, trans=2))
        r, g = at.residual + change, at.correlations + correlate(B, change)
        move = t * g - (u - c)
        if norm(move) < math.sqrt(len(c)) * tolerance * cut:
            return c, r, penalty, True
        u += 1.8 * move  # a factor below 2 converges at a fixed penalty
        penalty = max(penalty * (radius / norm(r)) ** 0.25, floor)  # a higher power oscillates
    return c, r, penalty, False
