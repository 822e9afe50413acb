"""Reduce a matrix to a square triangle that has its singular values.

Householder's QR is as accurate as the singular value decomposition, and several times quicker.
"""

import numpy as np
from scipy.linalg import get_lapack_funcs, svdvals

from rfcore.overflow import finite


class Triangle:
    """The factorisation A = QR of a tall matrix, or A* = QR of a wide one."""

    def __init__(self, A: np.ndarray) -> None:
        self.is_tall, side = len(A) >= A.shape[1], min(A.shape)
        factorise, self._multiply = get_lapack_funcs(("geqrf", "ormqr"), (A,))
        self._packed, tau, *_ = factorise(A if self.is_tall else A.conj().T, lwork=64 * side)
        self.R, self._tau = finite(np.triu(self._packed[:side])), finite(tau)

    def project(self, y: np.ndarray) -> np.ndarray:
        """Return Q* y."""
        return self._reflect("C" if np.iscomplexobj(self.R) else "T", y)[: len(self.R)]

    def lift(self, z: np.ndarray) -> np.ndarray:
        """Return Q z."""
        return self._reflect("N", np.append(z, np.zeros(len(self._packed) - len(z))))

    def _reflect(self, trans: str, vector: np.ndarray) -> np.ndarray:
        column = self._multiply("L", trans, self._packed, self._tau, vector[:, None], 1)[0]
        return finite(column[:, 0])


def singular_values(triangle: np.ndarray) -> np.ndarray:
    """Return them in falling order. A zero on the diagonal makes the last exactly zero."""
    values = svdvals(triangle, check_finite=False)
    values[-1] *= triangle.diagonal().all()
    return finite(values)
