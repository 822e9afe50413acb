"""Propose new weights, from a model of how the correlations respond to them.

If the weights change by dv, the residual becomes exactly r - M^-1 B (dv g_new). Suppose that g_new
keeps the phases of g, and has the modulus that the lasso asks for, the penalty. With M = U* U,
C = U^-* B diag(phases) and H = Re C* C, that gives

    (1)  H dv = |g| / penalty - 1,
    (2)  r_new = r - U^-1 C (penalty dv).

A weight that (1) would make negative is held at zero, and its row is dropped. The rest are *free*.
The code scales the columns of C to length 1, so its unknown is x = dv / unit.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import get_lapack_funcs
from scipy.linalg.lapack import dposv, dpotrf, dtrtrs
from scipy.optimize import nnls

from rfcore.features.solvers.lasso.penalty import Limits
from rfcore.features.solvers.lasso.ridge import Ridge

PIVOTS = 12  # guesses at the free set before Lawson and Hanson's surer method
FEW_COLUMNS = 70  # up to here their method is also the quicker
DAMPING = 1e-11  # added to the unit diagonal of H, which repeated columns make singular


class Model:
    """Equations (1) and (2) at the regression ``at``, whose M has the triangle ``factor``."""

    def __init__(self, B: np.ndarray, factor: np.ndarray, at: Ridge) -> None:
        self.at, self.factor = at, factor
        self.solve_triangle = get_lapack_funcs("trtrs", (B,))
        self.moduli = np.abs(at.correlations)
        phases = np.sign(at.correlations) + (at.correlations == 0)
        self.C = self.solve_triangle(factor, B * phases, trans=2, overwrite_b=True)[0]

        # A view of each column's real and imaginary parts: scaling it scales C.
        columns = self.C.T.view(float)
        self.unit = 1 / np.sqrt(np.einsum("ij,ij->i", columns, columns))
        columns *= self.unit[:, None]
        self.H = columns @ columns.T
        self.H.flat[:: len(columns) + 1] += DAMPING
        self.least_x = -at.weights / self.unit  # the step that takes each weight to zero

    def bold_step(self, limits: Limits, room: float) -> tuple[np.ndarray, float]:
        """Return the weights that solve (1), and the penalty at which (2) has |r_new|^2 = ``room``.

        The weights use no penalty below the floor. As (1) is exact for one column, this step goes
        much further than Newton's on phi. It guesses the free set, and mends the guess each round.
        """
        least_x = self.least_x
        # For a given free set, x = X[:, 0] / penalty + X[:, 1]: a column for each term of (1).
        terms = np.array([self.unit * self.moduli, -self.unit]).T
        held = np.array([0 * least_x, least_x]).T
        free = (least_x < 0) | (self.moduli > limits.likely)
        pivots, penalty = PIVOTS if len(free) > FEW_COLUMNS else 0, limits.likely
        for guess in range(max(pivots + 1, 2)):  # a second guess knows the penalty better
            if guess >= pivots:
                free = self._free_set(terms @ [1 / penalty, 1], least_x)
            X = self._solve_free(terms, held, free)

            # So (2) is affine in the penalty, and meets the radius at the root of a quadratic.
            shift, slope = -self.solve_triangle(self.factor, self.C @ X)[0].T
            goal = min(_crossing(self.at.residual + shift, slope, room), limits.ceiling)
            penalty = max(goal, limits.floor)
            x, right_side = X @ [1 / penalty, 1], terms @ [1 / penalty, 1]

            # A free weight must stay positive, and a held one must not have |g_new| > penalty.
            should_be_free = np.where(free, x > least_x, self.H @ x < right_side)
            if (should_be_free == free).all():
                break
            free = should_be_free
        else:
            x = self._solve_free(right_side, least_x, self._free_set(right_side, least_x))
        return np.where(x > least_x, self.at.weights + self.unit * x, 0).clip(0), goal

    def cautious_steps(self, penalty: float) -> Iterator[np.ndarray]:
        """Yield the weights after ever shorter Newton steps on phi, which must descend in the end.

        With u = |g| / penalty, Newton's equation is H (u dv) = (u - 1 / u) / 2.
        """
        u = np.maximum(self.moduli / penalty, 1e-3)
        right_side, least = self.unit * (u - 1 / u) / 2, self.least_x * u
        free = self._free_set(right_side, least)
        step = self.unit * self._solve_free(right_side, least, free) / u
        step = np.where(free, step, -self.at.weights)
        for length in 0.4 ** np.arange(12):
            yield (self.at.weights + length * step).clip(0)

    def _free_set(self, right_side: np.ndarray, least: np.ndarray) -> np.ndarray:
        """Tell where the minimiser of x' H x / 2 - right_side' x over x >= least is off its bound.

        With H = R' R, that is non-negative least squares for x - least.
        """
        R = dpotrf(self.H)[0]
        target = dtrtrs(R, right_side, trans=1)[0] - R @ least
        return nnls(R, target, maxiter=30 * len(R))[0] > 0

    def _solve_free(self, right_side: np.ndarray, held: np.ndarray, free: np.ndarray) -> np.ndarray:
        """Solve the ``free`` rows of H x = right_side, with x = ``held`` elsewhere."""
        x, index = held.copy(), free.nonzero()[0]
        if len(index):
            x[index] = 0
            rows = self.H.take(index, 0)
            remainder = right_side[index] - rows @ x
            x[index] = dposv(rows.take(index, 1).T, remainder, overwrite_a=True)[1]
        return x


def _crossing(start: np.ndarray, slope: np.ndarray, room: float) -> float:
    """Return the largest t with |start + t slope|^2 = room, or 0 if none is positive.

    The equation is a t^2 + 2 b t = spare.
    """
    a, b = np.vdot(slope, slope).real, np.vdot(start, slope).real
    spare = room - np.vdot(start, start).real
    if spare >= 0 and a == 0:
        return math.inf
    discriminant = b * b + a * spare
    return max(math.sqrt(discriminant) - b, 0) / a if discriminant > 0 else 0.0
