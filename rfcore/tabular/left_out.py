"""The exact leave-one-out error of ridge regression, at many widths and ridges."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rfcore.arguments import integer, number, sequence, system
from rfcore.overflow import refuses_overflow
from rfcore.tabular.residuals import by_cholesky, by_gram, by_qr, by_svd, squared
from rfcore.threads import one_blas_thread

# Through a Gram matrix, the relative error is about 2e-16 times its trace over the penalty.
SAFE_PENALTY = 5e-10  # as a share of that trace
LARGEST_PENALTY = 1e100  # for entries of at most 1; the fit is zero long before


@one_blas_thread()
@refuses_overflow
def leave_one_out(
    A: ArrayLike, y: ArrayLike, widths: Iterable[int], ridges: Iterable[float]
) -> pd.DataFrame:
    r"""Return the mean squared error at each row of a fit to all the other rows.

    Each fit uses the first ``width`` columns of ``A``, has no intercept, and minimises its sum of
    squared errors plus :math:`m\lambda\|c\|^2`, the penalty of :func:`least_squares` on all
    :math:`m` rows. With no ridge it is the fit of least norm, and singular values that
    :func:`least_squares` would drop count as zero. Nothing is refitted, and nothing is sampled.

    Rows are left out one at a time, so a copy of a row gives its label away.
    :func:`risk_surface` leaves copies out together.

    Parameters
    ----------
    A, y : array_like of shapes (m, N) and (m,)
        The features and the labels: real or complex, tall or wide.
    widths : iterable of int
        Numbers of columns between 1 and N, in any order.
    ridges : iterable of float
        Values of :math:`\lambda \ge 0`, in any order.

    Returns
    -------
    pandas.DataFrame
        The ``width``, the ``ridge`` and the ``risk``, in a row for each pair.

    Examples
    --------
    >>> leave_one_out([[1], [1], [1]], [0, 0, 3], widths=[1], ridges=[0, 1 / 3])
       width     ridge      risk
    0      1  0.000000  4.500000
    1      1  0.333333  3.666667
    """
    A, y = system(A, y)
    if len(A) < 2:
        raise ValueError("A must have at least 2 rows, to leave one out")
    widths = [integer("each of widths", n, 1, A.shape[1]) for n in sequence("widths", widths)]
    ridges = [number("each of ridges", ridge) for ridge in sequence("ridges", ridges)]
    rising, places = np.unique(widths, return_inverse=True)
    scale = abs(A[:, : rising[-1]]).max() or 1.0
    y = y.astype(np.result_type(A, y))
    A = np.divide(A[:, : rising[-1]], scale, dtype=y.dtype)
    with np.errstate(over="ignore"):
        penalties = np.minimum(len(A) * np.array(ridges) / scale / scale, LARGEST_PENALTY)
    risks = risk_table(A, y, rising, penalties)[places].ravel()
    grid = {"width": np.repeat(widths, len(ridges)), "ridge": np.tile(ridges, len(widths))}
    return pd.DataFrame({**grid, "risk": risks})


def risk_table(
    A: np.ndarray, y: np.ndarray, widths: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Fill a table of widths by penalties, each entry by the quickest method that is accurate."""
    risks = np.full((len(widths), len(penalties)), np.nan)
    safe = penalties > SAFE_PENALTY * np.linalg.norm(A) ** 2
    if (safe | (penalties == 0)).all():  # or else each width needs its SVD, which serves them all
        if not safe.all():
            risks[:, ~safe] = by_qr(A, y, widths)[:, None]
        if safe.any() and _nesting_pays(len(A), widths, safe.sum()):
            risks[:, safe] = by_cholesky(A, y, widths, penalties[safe])
    for width, risk in zip(widths, risks, strict=True):
        missing, B = np.isnan(risk), A[:, :width]
        if not safe[missing].all():
            risk[missing] = squared(by_svd(B, y, penalties[missing])).mean(axis=0)
        elif missing.any():
            risk[missing] = by_gram(B.__getitem__, width, y, penalties[missing])[0]
    return risks


def _nesting_pays(m: int, widths: np.ndarray, penalties: int) -> bool:
    """Compare the operations of a Cholesky sweep a penalty with an eigendecomposition a width."""
    sides = np.minimum(widths, m).astype(float)
    first, rest = sides[-1], widths[-1] - sides[-1]
    sweep = m * first**2 + first**3 + 4 * m**2 * rest
    return penalties * sweep < np.sum(10 * sides**3 + 2 * m * sides * widths)
