"""Leave-one-out residuals without refitting, from four factorisations.

A ridge fit leaves the residual P y, where P = I - A (A* A + penalty)^-1 A*. Fitted without row i,
it misses that row by (P y)_i / P_ii. Each function here finds those two numbers for every row.
"""

import functools
import itertools
from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh, get_blas_funcs, get_lapack_funcs, qr

from rfcore.batches import row_batches
from rfcore.features.solvers.regression import relative_cutoff
from rfcore.features.triangle import Triangle

LEAST_DIAGONAL = 1e-6  # a smaller P_ii has lost too many digits, if it was found by subtraction
LEAST_BLOCK = 32  # columns added at a time, in a wide matrix

Rows = Callable[[slice], np.ndarray]


def squared(values: np.ndarray) -> np.ndarray:
    """Return the squared modulus of each entry."""
    return (values * values.conj()).real


def spectral_sums(
    U: np.ndarray, b: np.ndarray, spectrum: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return U D b and the diagonal of U D U*, for each D = 1 / (spectrum + penalty)."""
    D = 1 / (spectrum[:, None] + penalties)
    return U @ (D * b[:, None]), squared(U) @ D


def by_gram(
    rows_of: Rows, width: int, y: np.ndarray, penalties: np.ndarray, *, scored: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean square and a column of coefficients for each penalty, none of them tiny.

    It decomposes the smaller Gram matrix, and asks for a tall A a few rows at a time.
    Unless it is to be ``scored``, a tall A has one penalty, and NaN for its mean square.
    """
    if width >= len(y):  # P is a multiple of (A A* + penalty)^-1
        A = rows_of(slice(None))
        spectrum, U = np.linalg.eigh(A @ A.conj().T)  # unlike SciPy's, it lets other threads run
        dual, diagonal = spectral_sums(U, y @ U.conj(), spectrum, penalties)
        return squared(dual / diagonal).mean(axis=0), A.conj().T @ dual

    batches = row_batches(len(y), width)
    batch = functools.lru_cache(maxsize=2)(lambda i: rows_of(batches[i]))
    add_square = get_blas_funcs("herk" if np.iscomplexobj(y) else "syrk", (y,))
    gram, moments = np.zeros((width, width), y.dtype, order="F"), np.zeros(width, y.dtype)
    for i, rows in enumerate(batches):
        gram = add_square(1, batch(i).conj().T, 1, gram, lower=True, overwrite_c=True)
        moments += y[rows] @ batch(i).conj()
    if not scored:
        gram[np.diag_indices(width)] += penalties
        return np.full(1, np.nan), cho_solve(cho_factor(gram, lower=True), moments[:, None])
    spectrum, V = eigh(gram, lower=True, driver="evd", overwrite_a=True)
    b, total = moments @ V.conj(), np.zeros(len(penalties))
    for i, rows in reversed(list(enumerate(batches))):  # the last batches are still at hand
        fit, leverage = spectral_sums(batch(i) @ V, b, spectrum, penalties)
        total += squared((y[rows, None] - fit) / (1 - leverage)).sum(axis=0)
    return total / len(y), V @ (b[:, None] / (spectrum[:, None] + penalties))


def by_svd(A: np.ndarray, y: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Return a column for each penalty, for any matrix, with the rank rule of least_squares.

    P = P0 + penalty U D U*, where P0 projects off the range of A. If a row alone gives A one of
    its directions, that row of P0 is zero, and the penalty cancels, even as it tends to zero.
    """
    narrow = Triangle(A).R.conj().T if A.shape[1] > len(A) else A  # with the same U and s
    U, s, _ = np.linalg.svd(narrow, full_matrices=False)
    negligible = relative_cutoff(None, A.shape) * s[0]
    U, s = U[:, s > negligible], s[s > negligible]
    b = y @ U.conj()
    top, bottom = spectral_sums(U, b, s**2, penalties)
    if len(s) == len(A):
        return top / bottom
    outside, diagonal = y - U @ b, 1 - squared(U).sum(axis=1)

    # Where that subtraction cancels, form the column of P0, whose squared length is its diagonal.
    close = np.flatnonzero(diagonal < LEAST_DIAGONAL)
    columns = -U @ U[close].conj().T
    columns[close, np.arange(len(close))] += 1
    columns -= U @ (U.conj().T @ columns)
    outside[close], diagonal[close] = outside @ columns.conj(), squared(columns).sum(axis=0)

    # Without row i, A has a singular value whose square is about P0_ii / sum_k |U_ik / s_k|^2.
    alone = (diagonal <= squared(U) @ (negligible / s) ** 2)[:, None]
    top = np.where(alone, top, outside[:, None] + penalties * top)
    return top / np.where(alone, bottom, diagonal[:, None] + penalties * bottom)


def by_cholesky(
    A: np.ndarray, y: np.ndarray, widths: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Return the mean square for each of the rising widths and each penalty, none of them tiny.

    More columns B turn P into P - Q Q*, where Q = P B R^-1 and R* R = B* P B + penalty. As R is
    triangular, the first k columns of Q depend on the first k of B alone: one Q serves each width.
    """
    m, N = len(A), widths[-1]
    A = np.asfortranarray(A[:, :N])
    cholesky, invert = get_lapack_funcs(("potrf", "trtri"), (A,))
    names = ("trmm", "hemm", "herk") if np.iscomplexobj(A) else ("trmm", "symm", "syrk")
    times_triangle, times_hermitian, add_square = get_blas_funcs(names, (A,))
    edges = [0, *range(m, N, max(m // 10, LEAST_BLOCK)), N]
    gram = add_square(1, A[:, :m], trans=2)
    risks = np.empty((len(widths), len(penalties)))
    for risk, penalty in zip(risks.T, penalties, strict=True):
        P, residual, diagonal = np.eye(m * (m < N), dtype=A.dtype, order="F"), y, np.ones(m)
        for start, stop in itertools.pairwise(edges):
            B = A[:, start:stop]
            PB = times_hermitian(1, P, B) if start else B
            S = B.conj().T @ PB if start else gram.copy("F")
            S.flat[:: len(S) + 1] += penalty
            inverse = invert(cholesky(S, overwrite_a=True)[0], overwrite_c=True)[0]
            Q = times_triangle(1, inverse, PB, side=1)
            if (here := (start < widths) & (widths <= stop)).any():
                fit, leverage = _partial_sums(Q, y, widths[here] - start)
                risk[here] = squared((residual - fit) / (diagonal - leverage)).mean(axis=1)
            if stop < N:
                P = add_square(-1, Q, 1, P, overwrite_c=True)
                residual, diagonal = residual - Q @ (y @ Q.conj()), P.diagonal().real.copy()
    return risks


@np.errstate(all="ignore")
def by_qr(A: np.ndarray, y: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Return the mean square for each of the rising widths, with no penalty.

    It is NaN where the rank is in doubt, of the columns or of what is left of them without a row.
    """
    m, tall = len(A), widths[widths < len(A)]
    risks = np.full(len(widths), np.nan)
    if len(tall):
        Q, R = qr(A[:, : tall[-1]], mode="economic", check_finite=False)
        fit, leverage = _partial_sums(Q, y, tall)
        sound = _inverse(R, m)[1][tall - 1] & (1 - leverage.max(axis=1) > LEAST_DIAGONAL)
        risks[: len(tall)] = np.where(sound, squared((y - fit) / (1 - leverage)).mean(1), np.nan)
    for i, width in enumerate(widths[len(tall) :], len(tall)):
        inverse, sound = _inverse(Triangle(A[:, :width].conj().T).R, width)
        if sound[-1]:  # P is a multiple of (A A*)^-1 = R^-1 R^-*
            risks[i] = squared(inverse @ (y @ inverse.conj()) / squared(inverse).sum(axis=1)).mean()
    return risks


def _partial_sums(Q: np.ndarray, y: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return Q Q* y and the diagonal of Q Q*, in a row for each number of leading columns."""
    parts = np.split(Q, sizes, axis=1)[:-1]
    fits = [part @ (y @ part.conj()) for part in parts]
    leverages = [np.einsum("ij,ij->i", part, part.conj()).real for part in parts]
    return np.cumsum(fits, axis=0), np.cumsum(leverages, axis=0)


def _inverse(R: np.ndarray, longer_side: int) -> tuple[np.ndarray, np.ndarray]:
    """Invert a triangle, and say which leading blocks least_squares would find of full rank."""
    inverse, singular = get_lapack_funcs("trtri", (R,))(R)
    size, inverse_size = (np.sqrt(squared(F).sum(axis=0).cumsum()) for F in (R, inverse))
    clear = size * inverse_size * relative_cutoff(None, (longer_side,)) < 1
    return inverse, clear & (not singular)
