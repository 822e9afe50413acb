r"""A sample, a first layer of at most n + 1 neurons that stands for one of any width, and ridge.

Factor :math:`X^\top = QR`. In the basis :math:`Q` the data see only the first :math:`n` rows of
:math:`W_0`. Rotating the neurons makes those rows triangular, and gathers into one more neuron
the part of the second layer :math:`a` that they miss. No estimator depends on the other neurons.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import blas, lapack

BLOCK = 16  # columns that LAPACK factors at a time
CONDITION_LIMIT = 1e11  # beyond it, rounding leaves fewer than five digits


class Sample:
    """Inputs ``X`` of shape (n, d) and unit-variance ``noise`` of shape (n,).

    More than d rows are rotated into d, which changes no gradient and no ridge estimate.
    """

    def __init__(self, X: np.ndarray, noise: np.ndarray) -> None:
        self.n, self.d = X.shape
        if self.n > self.d:
            reduced = np.asarray(np.linalg.qr(np.column_stack([X, noise]), mode="r"))[: self.d]
            X, noise = reduced[:, :-1], reduced[:, -1]
        self.X, self.noise, self.rows = X, noise, len(X)

    @classmethod
    def draw(cls, rng: np.random.Generator, n: int, d: int) -> "Sample":
        """Draw ``n`` standard Gaussian inputs, and their noise."""
        noise = rng.standard_normal(n)
        return cls(rng.standard_normal((n, d)), noise)

    def scaled(self, variances: np.ndarray) -> "Sample":
        """Return the same sample, with the variance of each coordinate multiplied."""
        sample = Sample(self.X * np.sqrt(variances), self.noise)
        sample.n = self.n
        return sample

    @cached_property
    def triangle(self) -> np.ndarray:
        """R as LAPACK reads it: in column-major order, with anything below the diagonal."""
        return np.asfortranarray(self._reflectors[0][: self.rows])

    def rotate(self, columns: np.ndarray) -> np.ndarray:
        """Multiply by the d x d matrix Q, without forming it."""
        return lapack.dgemqrt(*self._reflectors, columns)[0]

    @cached_property
    def _reflectors(self) -> tuple[np.ndarray, np.ndarray]:
        return lapack.dgeqrt(min(BLOCK, self.rows), self.X.T)[:2]


@dataclass(frozen=True)
class Network:
    """The initial weights as one sample sees them, with m = min(n, d, N).

    ``W`` has shape (d, m + 1) and is written in the sample's basis Q. Its first n rows are lower
    triangular, with a last column of zeros. ``a`` has shape (m + 1,).
    At infinite width W W' = I, W a = 0 and |a| = 1, and ``W`` is None.
    """

    W: np.ndarray | None
    a: np.ndarray

    @classmethod
    def draw(cls, rng: np.random.Generator, sample: Sample, N: float) -> "Network":
        """Draw the reduction of N(0, 1/N) weights, by Bartlett's decomposition."""
        if math.isinf(N):
            return cls.infinite(sample.rows)
        rows, m = sample.rows, int(min(sample.rows, N))
        W, below = np.zeros((sample.d, m + 1)), _below_diagonal(rows, m)
        W.ravel()[below] = rng.standard_normal(len(below))
        np.fill_diagonal(W[:m], np.sqrt(rng.chisquare(float(N) - np.arange(m))))
        a = np.append(rng.standard_normal(m), math.sqrt(2 * rng.gamma((N - m) / 2)))
        rng.standard_normal(out=W[rows:])
        W *= N**-0.5
        return cls(W, a * N**-0.5)

    @classmethod
    @lru_cache(maxsize=1)
    def infinite(cls, rows: int) -> "Network":
        """Return the limit of infinite width, at which random features are linear regression."""
        return cls(None, np.append(np.zeros(rows), 1.0))

    def outputs(self, sample: Sample, layers: np.ndarray) -> np.ndarray:
        """Return the linear function of the inputs that each second layer gives, a row each."""
        if self.W is not None:
            return sample.rotate((layers @ self.W.T).T).T
        padded = np.zeros((len(layers), sample.d))
        padded[:, : sample.rows] = layers[:, :-1]
        return sample.rotate(padded.T).T


@lru_cache(maxsize=8)
def _below_diagonal(rows: int, m: int) -> np.ndarray:
    return np.flatnonzero(np.tri(rows, m + 1, -1) * (np.arange(m + 1) < m))


class Ridge:
    r"""Ridge regression on the features :math:`\Phi = XW`, factored once for all targets.

    The kernel :math:`K = \Phi\Phi^\top + \lambda I = T^\top T` is never formed: :math:`T` comes
    from the QR factorisation of :math:`\sqrt\lambda I` stacked on :math:`\Phi^\top`, which is
    triangular already.
    """

    def __init__(self, sample: Sample, ridge: float, network: Network) -> None:
        T, self._ridge = sample.triangle, ridge
        if network.W is not None:
            T = blas.dtrmm(1.0, T, network.W[: sample.rows, :-1].T, side=1)  # W' R
        self._m = len(T)
        if ridge:
            top = math.sqrt(ridge) * np.eye(sample.rows, order="F")
            T, *self._reflectors, _ = lapack.dtpqrt(self._m, min(BLOCK, sample.rows), top, T)
        self._T = T
        pivots = np.abs(T.diagonal())
        if not pivots.max() < CONDITION_LIMIT * pivots.min():
            raise ValueError(
                f"the system is singular to working precision at a ridge of {ridge:g}: raise "
                "lambda2 (and lambda1 for 'wlr'), or use a spectrum that decays more slowly"
            )

    def whiten(self, targets: np.ndarray) -> np.ndarray:
        """Whiten each column t, so that plain inner products of the results are s' K^-1 t."""
        return lapack.dtrtrs(self._T, targets, trans=1)[0]

    def layers(self, whitened: np.ndarray) -> np.ndarray:
        """Return the fitted second layer W' X' K^-1 t, in a row for each whitened column t."""
        layers = np.zeros((whitened.shape[1], self._m + 1))
        if self._ridge:
            whitened = self._reflect(whitened, layers.T[:-1], "N")[1]
        layers[:, :-1] = whitened.T
        return layers

    def refit(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Fit the output t = X W u of the unit second layer ``u``, without cancellation.

        Returns the whitened t, the part of ``u`` that the fit misses, and 1 - t' K^-1 t.
        """
        seen, unseen = u[:-1, None], u[-1]
        if not self._ridge:
            return seen[:, 0], np.append(np.zeros(self._m), unseen), unseen**2
        zeros = np.zeros((len(self._T), 1))
        whitened, rest = self._reflect(zeros, seen, "T")
        missed = np.append(self._reflect(zeros, rest, "N")[1], unseen)
        return whitened[:, 0], missed, unseen**2 + np.sum(rest**2)

    def _reflect(self, top: np.ndarray, bottom: np.ndarray, trans: str) -> list[np.ndarray]:
        return lapack.dtpmqrt(self._m, *self._reflectors, top, bottom, trans=trans)[:2]
