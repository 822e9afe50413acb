"""The ridge regression with weights v on the columns B, solved through M = I + B V B*."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

LARGEST_FOR_CHOLESKY = 3e3  # beyond this norm of K, the sum I + K K* rounds away too much of I


class Ridge(NamedTuple):
    """One weighted ridge regression."""

    weights: np.ndarray  # v
    coef: np.ndarray  # c = V g
    residual: np.ndarray  # r = y - B c
    correlations: np.ndarray  # g = B* r

    def reweigh(
        self, B: np.ndarray, weights: np.ndarray, drift: np.ndarray
    ) -> tuple["Ridge", np.ndarray]:
        """Return the regression with new weights, and its factor U.

        It is found as a correction to this one, which keeps r accurate however small it gets.
        With ``drift`` = y - B c - r, the change dr in r solves M dr = drift - B (V g - c).
        """
        factor = factorise(B, weights)
        solve = get_lapack_funcs("potrs", (B,))
        jump = weights * self.correlations - self.coef
        change = solve(factor, drift - B @ jump)[0]
        g = self.correlations + correlate(B, change)
        return Ridge(weights, weights * g, self.residual + change, g), factor

    def improves_on(self, old: "Ridge", penalty: float) -> bool:
        """Whether phi has fallen, or risen by no more than rounding error.

        Its change is exactly sum dv (penalty^2 - Re conj(g_old) g), with no large terms to cancel.
        """
        moved = self.weights - old.weights
        products = (old.correlations.conj() * self.correlations).real
        return moved @ (1 - products / penalty**2) <= 1e-7 * np.abs(moved).sum()


def norm(x: np.ndarray) -> float:
    """Return the Euclidean norm, without the overhead of ``np.linalg.norm``."""
    return np.float64(math.sqrt(np.vdot(x, x).real))  # so that 0 / 0 is NaN, and not an error


def correlate(B: np.ndarray, r: np.ndarray) -> np.ndarray:
    """Return B* r, without a conjugated copy of B."""
    return (r.conj() @ B).conj()


def working_set(
    coef: np.ndarray, moduli: np.ndarray, least: float, places: int, spread: int = 1
) -> np.ndarray:
    """Return the support of ``coef``, then the columns whose correlations most exceed ``least``.

    With a ``spread`` above 1, ever more are passed over down the ranks, for variety.
    """
    support = coef.nonzero()[0]
    newcomers = ((coef == 0) & (moduli > least)).nonzero()[0]
    places = min(max(places, len(support) // 2), len(newcomers))
    passed_over, place = min(len(newcomers), spread * places) - places, np.arange(places)
    ranks = place + passed_over * place**2 // places**2
    return np.concatenate([support, newcomers[np.argsort(-moduli[newcomers])[ranks]]])


def factorise(B: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the triangle U with U* U = M = I + K K*, where K = B sqrt(V)."""
    identity = np.eye(len(B), dtype=B.dtype, order="F")
    K = B[:, weights > 0]
    K *= np.sqrt(weights[weights > 0])
    if not K.size:
        return identity
    cholesky, stacked_qr = get_lapack_funcs(("potrf", "tpqrt"), (B,))
    if norm(K.T) > LARGEST_FOR_CHOLESKY:  # the QR of I on top of K* gives U without forming M
        return stacked_qr(0, min(len(B), 16), identity, K.conj().T, overwrite_a=True)[0]
    add_gram = get_blas_funcs("herk" if B.dtype.kind == "c" else "syrk", (B,))
    M = add_gram(1.0, K, 1.0, identity, overwrite_c=True)
    return cholesky(M, overwrite_a=True)[0]
