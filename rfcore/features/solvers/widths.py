"""Risk and condition number at many widths, from factorisations that neighbouring widths share.

The QR factors of the first n columns of a matrix are the leading blocks of its own, so one
factorisation serves a whole group of tall widths. Wide ones nest too, from the widest down:
dropping the last feature is the same as adding the equation "its coefficient is zero". Either way
the extreme singular values are norms of the leading columns of one matrix, found all at once.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import get_blas_funcs, get_lapack_funcs, qr, solve_triangular
from scipy.linalg.lapack import dsterf

from rfcore.arguments import EPSILON, integer, sequence, system
from rfcore.features.solvers.regression import keeps_rank, least_squares, relative_cutoff
from rfcore.overflow import finite, refuses_overflow
from rfcore.threads import one_blas_thread

LARGEST_GROUP, SMALLEST_GROUP = 50, 5  # fewer widths than the latter are solved one by one
NORM_TOLERANCE = 1e-9  # the relative error that is certified for each squared norm
LANCZOS_CHECKS = (4, 8, 14, 20, 26, 32, 40, 50, 64, 80, 100, 128)  # steps at which it may stop


class _NestedFit(NamedTuple):
    coef: np.ndarray
    rank: int
    condition: float


@one_blas_thread()
@refuses_overflow
def double_descent(
    A: ArrayLike,
    y: ArrayLike,
    A_test: ArrayLike,
    y_test: ArrayLike,
    widths: Iterable[int],
    *,
    cutoff: float | None = None,
) -> pd.DataFrame:
    r"""Fit the first n columns of ``A`` for each n in ``widths``, as in CS Figure 2.1.

    Each fit is :math:`c = A_{:n}^\dagger y`, the one that
    :func:`~rfcore.least_squares` returns. A dense grid of widths is several
    times faster than separate fits, except where the cutoff removes singular values.

    Parameters
    ----------
    A, y : array_like of shapes (m, N) and (m,)
        The training features and outputs, real or complex.
    A_test, y_test : array_like of shapes (t, N) and (t,)
        The test features and outputs.
    widths : iterable of int
        Numbers of columns between 1 and N, in any order.
    cutoff : float, optional
        Singular values up to ``cutoff`` times the largest count as zero. The default is
        max(m, n, 32) times 2.2e-16.

    Returns
    -------
    pandas.DataFrame
        A row for each of ``widths``: the ``width``, the ``condition`` number of those columns, the
        ``risk`` (the mean squared test error) and the ``rank`` that the fit used.

    Examples
    --------
    >>> double_descent([[2, 0], [0, 1]], [2, 1], [[1, 1]], [4], widths=[1, 2])
       width  condition  risk  rank
    0      1        1.0   9.0     1
    1      2        2.0   4.0     2
    """
    A, y = system(A, y)
    A_test, y_test = system(A_test, y_test, ("A_test", "y_test"))
    if A_test.shape[1] != A.shape[1]:
        raise ValueError(f"A_test has {A_test.shape[1]} columns, but A has {A.shape[1]}")
    widths = [integer("each of widths", n, 1, A.shape[1]) for n in sequence("widths", widths)]

    rows = {}
    for group in _groups(sorted(set(widths)), len(A)):
        shared = _nested_fits(A, y, group, cutoff) if len(group) >= SMALLEST_GROUP else {}
        fits = [shared.get(n) or least_squares(A[:, :n], y, cutoff=cutoff) for n in group]
        coefs = np.zeros((len(group), group[-1]), np.result_type(A, y))
        for n, coef, fit in zip(group, coefs, fits, strict=True):
            coef[:n] = fit.coef
        risks = finite(np.mean(abs(coefs @ A_test[:, : group[-1]].T - y_test) ** 2, axis=1))
        for n, fit, risk in zip(group, fits, risks, strict=True):
            rows[n] = (n, fit.condition, risk, fit.rank)
    columns = map(np.array, zip(*(rows[n] for n in widths), strict=True))
    names = "width", "condition", "risk", "rank"
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)


def _groups(widths: list[int], m: int) -> Iterator[list[int]]:
    """Split rising widths into runs on one side of m, close enough to gain from sharing."""
    group = widths[:1]
    for n in widths[1:]:
        distant = n - group[0] > m + 16 or n - group[-1] > min(m, n) // 4 + 2
        if distant or len(group) == LARGEST_GROUP or group[0] <= m < n:
            yield group
            group = []
        group.append(n)
    yield group


def _nested_fits(
    A: np.ndarray, y: np.ndarray, group: list[int], cutoff: float | None
) -> dict[int, _NestedFit]:
    """Fit the widths of ``group`` from one QR, leaving out any that the cutoff may touch."""
    m, widest, widths = len(A), group[-1], np.array(group)
    scale = abs(A[:, :widest]).max() or 1.0
    A, tall = A[:, :widest] / scale, widest <= m
    # Width n is the first `size` columns of `nested`: for a wide one, its equations.
    if tall:
        nested, sizes = A, widths
    else:
        dropped = np.eye(widest, widest - group[0], -group[0])[:, ::-1]
        nested, sizes = np.hstack([A.conj().T, dropped]), m + widest - widths
    Q, R = qr(nested, mode="economic", check_finite=False)
    inverse = _leading_inverse(R, relative_cutoff(cutoff, (m, group[0])))
    size = len(inverse)
    widths, sizes = widths[sizes <= size], sizes[sizes <= size]
    if not len(widths):
        return {}

    Q, R, leading = Q[:, :size], R[:size, :size], np.arange(size)[:, None] < sizes
    if tall:
        coefs = solve_triangular(R, leading * (y.conj() @ Q).conj()[:, None], check_finite=False)
        conditions = _leading_norms(R, sizes) * _leading_norms(inverse, sizes)
    else:
        steps = solve_triangular(R, np.pad(y, (0, size - m)), trans="C", check_finite=False)
        coefs = Q @ (leading * steps[:, None])
        conditions = _leading_norms(A, widths) * _leading_norms(inverse[:m], sizes[::-1])[::-1]
    return {
        n: _NestedFit(coef[:n] / scale, min(m, n), condition)
        for n, coef, condition in zip(widths.tolist(), coefs.T, conditions, strict=True)
        if keeps_rank(condition, cutoff, (m, n))
    }


def _leading_inverse(R: np.ndarray, cutoff: float) -> np.ndarray:
    """Invert the triangle ``R``, of order-one entries, as far as it is not plainly singular."""
    sound = abs(R.diagonal()) > cutoff * np.linalg.norm(R, axis=0)
    size = np.logical_and.accumulate(sound).sum()
    if size == 0:
        return R[:0, :0]
    inverse, _ = get_lapack_funcs("trtri", (R,))(R[:size, :size])
    size = np.logical_and.accumulate(abs(inverse).max(axis=0) < 1 / EPSILON).sum()
    return inverse[:size, :size]


def _leading_norms(F: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the spectral norm of ``F[:, :size]`` for each of the rising ``sizes``.

    Lanczos gives each squared norm from below. A Cholesky factorisation then proves that nothing
    lies above it, and where that proof fails a dense eigensolver takes over.
    """
    F = np.asfortranarray(F)
    update = get_blas_funcs("herk" if np.iscomplexobj(F) else "syrk", (F,))
    cholesky = get_lapack_funcs("potrf", (F,))
    first, rest = F[:, : sizes[0]], F[:, sizes[0] : sizes[-1]]
    gram = np.asfortranarray(first @ first.conj().T)
    squares = _lanczos(gram, rest, sizes - sizes[0])
    for index, size in enumerate(sizes):
        if index:
            added = F[:, sizes[index - 1] : size]
            gram = update(1.0, added, beta=1.0, c=gram, lower=True, overwrite_c=True)
        gap = -gram
        np.fill_diagonal(gap, gap.diagonal() + squares[index] * (1 + NORM_TOLERANCE))
        if cholesky(gap, lower=True, overwrite_a=True, clean=False)[1] != 0:
            squares[index] = np.linalg.eigvalsh(gram, "L")[-1]
    return np.sqrt(squares)


def _lanczos(gram: np.ndarray, B: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Estimate the top eigenvalue of ``gram + B[:, :k] B[:, :k]*`` for each k in ``counts``.

    The iterations run side by side, a row each, so that a step is three matrix products.
    """
    mask, conjugate = np.arange(B.shape[1]) < counts[:, None], B.conj()
    start = np.cos(np.arange(len(gram)) ** 2)  # any vector without a pattern
    v = np.tile(start / np.linalg.norm(start), (len(counts), 1)).astype(gram.dtype)
    before, estimates = np.zeros_like(v), np.zeros(len(counts))
    alpha, beta = np.zeros((2, len(counts), LANCZOS_CHECKS[-1] + 1))
    for step in range(1, LANCZOS_CHECKS[-1] + 1):
        w = v @ gram.T + (mask * (v @ conjugate)) @ B.T - beta[:, step - 1, None] * before
        alpha[:, step] = np.vecdot(v, w).real
        w -= alpha[:, step, None] * v
        beta[:, step] = np.sqrt(np.vecdot(w, w).real)
        alive = beta[:, step] > NORM_TOLERANCE * alpha.max(axis=1)  # else the space is exhausted
        before, v = v * alive[:, None], w * (alive / np.where(alive, beta[:, step], 1))[:, None]
        if step in LANCZOS_CHECKS:
            tridiagonals = zip(alpha[:, 1 : step + 1], beta[:, 1:step], strict=True)
            previous, estimates = estimates, np.array([dsterf(*T)[0][-1] for T in tridiagonals])
            if np.mean(estimates - previous > 100 * NORM_TOLERANCE * estimates) < 0.1:
                break
    return estimates
