"""Least squares, minimum-norm interpolation and ridge regression: CS (4.2), (4.5) and (4.6)."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import get_lapack_funcs, lstsq, norm, svd

from rfcore.arguments import EPSILON, brief, number, system
from rfcore.features.spectra import spread
from rfcore.features.triangle import Triangle, singular_values
from rfcore.overflow import ORDINARY, finite, refuses_overflow
from rfcore.threads import threads_for

Shape = tuple[int, ...]

LEAST_ROUNDING = 32  # in units of EPSILON; a repeated row of a tiny matrix can leave several
LARGEST_KEPT = 100  # a fit keeps a triangle of up to this side, in case its condition is asked for


@dataclass(frozen=True)
class Fit:
    """The result of :func:`least_squares`.

    Attributes
    ----------
    coef : ndarray of shape (N,)
        The coefficients.
    rank : int
        How many singular values were above the cutoff, and so were used.
    """

    coef: np.ndarray
    rank: int
    _spectrum: np.ndarray = field(repr=False)  # the singular values, or a triangle that has them

    @cached_property
    def condition(self) -> float:
        """The condition number of the matrix, over all its singular values."""
        if self._spectrum.ndim == 1:
            return spread(self._spectrum)
        with threads_for(self._spectrum.size):
            return spread(singular_values(self._spectrum))


@refuses_overflow
def least_squares(
    A: ArrayLike, y: ArrayLike, ridge: float = 0.0, *, cutoff: float | None = None
) -> Fit:
    r"""Minimise :math:`\|Ac - y\|_2^2/m + \lambda\|c\|_2^2`, as in CS (4.6).

    With no ridge the answer is :math:`A^\dagger y`: least squares for a tall matrix, and the
    interpolant of minimum norm for a wide one. It comes from a QR factorisation, and from the
    singular values where the cutoff may remove some. The Gram matrix is never formed.

    Parameters
    ----------
    A : array_like of shape (m, N)
        Real or complex.
    y : array_like of shape (m,)
        Real or complex.
    ridge : float, default 0
        The penalty :math:`\lambda`.
    cutoff : float, optional
        Singular values up to ``cutoff`` times the largest count as zero. The default is
        max(m, N, 32) times 2.2e-16, the size that rounding can give to a true zero.

    Returns
    -------
    Fit
        With ``coef``, the ``rank`` that was used, and the ``condition`` number of ``A``.

    Examples
    --------
    >>> fit = least_squares([[1.0, 1.0]], [2.0])
    >>> fit.coef.round(12), fit.rank
    (array([1., 1.]), 1)
    """
    A, y = system(A, y)
    ridge, cutoff = number("ridge", ridge), relative_cutoff(cutoff, A.shape)
    kind, damping = np.result_type(A, y), math.sqrt(len(A)) * math.sqrt(ridge)
    with threads_for(A.size):
        factors = Triangle(A.astype(kind, copy=False))
        if factors.is_tall:
            return _solve(factors.R, factors.project(y), damping, cutoff, A.shape)
        fit = _solve(factors.R.conj().T, y.astype(kind), damping, cutoff, A.shape)
        return replace(fit, coef=factors.lift(fit.coef))


def _solve(T: np.ndarray, b: np.ndarray, damping: float, cutoff: float, shape: Shape) -> Fit:
    """Minimise |Tc - b|^2 + |damping c|^2, for the triangle T of a matrix of this shape."""
    invert, substitute = get_lapack_funcs(("trtri", "trtrs"), (T,))
    lower = shape[0] < shape[1]
    inverse, singular = invert(T, lower=lower)
    sizes = _size(T), _size(b), damping
    is_ordinary = all(size == 0 or 1 / ORDINARY < size < ORDINARY for size in sizes)
    if singular or not (is_ordinary and keeps_rank(_size(T) * _size(inverse), cutoff, shape)):
        return _solve_by_svd(T, b, damping, cutoff)
    if damping:
        stacked = Triangle(np.vstack([damping * np.eye(len(T)), T]))
        coef = substitute(stacked.R, stacked.project(np.append(0 * b, b)))[0]
    else:
        coef = substitute(T, b, lower=lower)[0]
    return Fit(coef, len(T), T if len(T) <= LARGEST_KEPT else singular_values(T))


def _solve_by_svd(T: np.ndarray, b: np.ndarray, damping: float, cutoff: float) -> Fit:
    """Do the same where singular values may be cut off, or the scales are extreme."""
    if damping:
        U, s, Vh = svd(T, check_finite=False)
        rank = np.sum(s > cutoff * finite(s[0]))
        shrunk = (b.conj() @ U[:, :rank]) / (s[:rank] + damping * (damping / s[:rank]))
        coef = (shrunk @ Vh[:rank]).conj()
    else:  # without the cost of forming the singular vectors
        coef, _, rank, s = lstsq(T, b, cond=cutoff, check_finite=False)
    s[-1] *= T.diagonal().all()  # a zero there makes T exactly singular
    return Fit(finite(coef), int(rank), finite(s))


def _size(M: np.ndarray) -> float:
    """Return the Frobenius norm, which bounds the spectral norm, with no square to overflow."""
    return float(norm(M.ravel("K"), check_finite=False))


def keeps_rank(condition: float, cutoff: float | None, shape: Shape) -> bool:
    """Whether the least singular value clears the cutoff by more than rounding could move it."""
    return condition * (relative_cutoff(cutoff, shape) + relative_cutoff(None, shape)) < 0.9


def relative_cutoff(cutoff: float | None, shape: Shape) -> float:
    """Validate ``cutoff``, or supply its default for a matrix of this shape."""
    if cutoff is None:
        return max(*shape, LEAST_ROUNDING) * EPSILON
    if number("cutoff", cutoff) >= 1:
        raise ValueError(f"cutoff is relative and must be below 1, not {brief(cutoff)}")
    return max(float(cutoff), float(np.finfo(float).tiny))  # LAPACK reads 0 as its own default
