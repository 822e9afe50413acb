"""Basis pursuit, CS (4.7), with a certificate for every answer."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import norm, svd

from rfcore.arguments import EPSILON, number, system
from rfcore.features.solvers import conic
from rfcore.features.solvers.lasso.path import follow
from rfcore.threads import one_blas_thread

TOLERANCE = 5e-7  # half of what is promised, so that a check in other arithmetic agrees
ZERO = 1e-10  # a residual below this share of |y| meets any radius
WIDER = 1 + 0.8 * TOLERANCE  # a wider radius lowers the norm, which can pay for rounding error
CUTOFFS = 10.0 ** np.arange(-11, -4)  # on singular values, tried in turn for a radius that would do


@dataclass(frozen=True)
class Pursuit:
    """A solution of basis pursuit, with the proof that it is one.

    Attributes
    ----------
    coef : ndarray of shape (N,)
        The coefficients :math:`c`. Those off the support are exactly zero, unless cvxpy found them.
    dual : ndarray of shape (m,)
        A vector :math:`z` with :math:`\\max_k |(A^* z)_k| \\le 1`. No feasible point has an
        :math:`\\ell^1` norm below :math:`\\mathrm{Re}\\, z^* y - \\text{radius}\\, \\|z\\|_2`.
    gap : float
        How far that bound lies below :math:`\\|c\\|_1`, as a share of :math:`\\|c\\|_1`; 0 if it
        does not lie below.
    """

    coef: np.ndarray
    dual: np.ndarray
    gap: float


@one_blas_thread()
def basis_pursuit(A: ArrayLike, y: ArrayLike, radius: float) -> Pursuit:
    r"""Minimise :math:`\|c\|_1` subject to :math:`\|Ac - y\|_2 \le \text{radius}`.

    This is CS (4.7), with radius :math:`\xi \sqrt m`. The answer has a duality gap of at most
    1e-6 and a residual of at most ``max((1 + 1e-6) * radius, 1e-10 * |y|)``. The work grows with
    the size of the support; the other columns cost one product with :math:`A^*` a step.
    What that method cannot certify goes to cvxpy, which is far slower and faces the same test.

    Parameters
    ----------
    A : array_like of shape (m, N)
        Real or complex, tall or wide.
    y : array_like of shape (m,)
        Real or complex. The coefficients are real if both ``A`` and ``y`` are.
    radius : float
        The residual allowed, 0 or more.

    Returns
    -------
    Pursuit
        With ``coef``, ``dual`` and ``gap``.

    Raises
    ------
    ValueError
        If the radius is out of reach. The message gives the least one that would do: the residual
        of least squares. If ``A`` is so ill-conditioned that rounding spoils the certificate
        there, it gives the least found to work, and says which singular values were lost.
    RuntimeError
        If the radius is within reach but no answer could be certified.

    Examples
    --------
    >>> fit = basis_pursuit([[1, 0, 1], [0, 1, 1]], [2, 2], radius=0)
    >>> fit.coef.round(6), fit.gap < 1e-6
    (array([0., 0., 2.]), True)
    """
    A, y = system(A, y)
    radius = number("radius", radius)
    dtype = np.result_type(A, y)
    A, y = A.astype(dtype, copy=False), y.astype(dtype, copy=False)
    length = float(norm(y))
    if radius * (1 + TOLERANCE) >= length:
        return Pursuit(np.zeros(A.shape[1], dtype), np.zeros_like(y), 0.0)
    y, share = y / length, radius / length
    if fit := _solve(A, y, share, cvxpy=True):
        return Pursuit(fit.coef * length, fit.dual, fit.gap)
    U, singular, _ = svd(A, full_matrices=False)
    singular /= singular[0] or 1
    for cutoff in CUTOFFS:
        residual = norm(y - U @ (y @ U.conj() * singular**2 / (singular**2 + cutoff**2)))  # ridge
        least = float(f"{residual * length * (1 + 1e-6):.7g}")  # try it as it will be printed
        works = least * (1 + TOLERANCE) >= length
        if residual > max(share, ZERO) and (works or _solve(A, y, least / length, cvxpy=False)):
            lost = (
                f" (singular values near or below {cutoff:g} of the largest are lost to rounding)"
            )
            raise ValueError(
                f"radius {radius:.7g} is infeasible: the least that would do is "
                f"{least:.7g}{lost if singular[-1] < 1e5 * cutoff else ''}"
            )
    raise RuntimeError(
        f"basis pursuit could not certify an answer at radius {radius:.7g}: try a larger radius, "
        "or columns of A that are closer in scale"
    )


def _solve(A: np.ndarray, y: np.ndarray, radius: float, *, cvxpy: bool) -> Pursuit | None:
    """Return the first candidate that passes both tests, for a unit vector ``y``, or None.

    They come from the lasso at the radius, then at a slightly wider one, and last from cvxpy.
    """
    aim, allowed = max(radius, ZERO / 2), max(radius * (1 + TOLERANCE), ZERO)
    last_resort = conic.solve(A, y, aim * WIDER) if cvxpy else ()
    for c, z in chain(follow(A, y, aim), follow(A, y, aim * WIDER), last_resort):
        bound, total = np.vdot(z, y).real - radius * norm(z), np.abs(c).sum()
        if bound >= (1 - TOLERANCE) * total:
            terms = A.compress(c != 0, axis=1)
            terms *= c[c != 0]
            # The second part covers adding the terms in another order.
            if norm(terms.sum(axis=1) - y) + EPSILON * np.linalg.norm(terms) <= allowed:
                return Pursuit(c, z, max(float(1 - bound / total), 0.0) if total else 0.0)
    return None
