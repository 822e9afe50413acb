"""Random feature maps, their Gram matrix and its mean (CS Assumption 1)."""

import sys

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import zherk
from scipy.spatial.distance import cdist, pdist, squareform

from rfcore.arguments import array, brief, integer, number
from rfcore.batches import CACHE_ENTRIES, row_batches
from rfcore.features.phasors import phasors
from rfcore.overflow import refuses_overflow, require_room
from rfcore.threads import one_blas_thread

GRAM_ROWS = 256  # the fewest rows in one update of the Gram matrix


@refuses_overflow
def draw(
    rng: np.random.Generator, *, m: int, N: int, d: int, gamma: float, sigma: float
) -> tuple[np.ndarray, np.ndarray]:
    """Draw Gaussian data and weights, as in CS Assumption 1.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of randomness.
    m, N, d : int
        The numbers of samples, of features and of dimensions.
    gamma, sigma : float
        The standard deviations of each entry of the data and of the weights.

    Returns
    -------
    X : ndarray of shape (m, d)
        The data, a sample a row.
    W : ndarray of shape (d, N)
        The weights, a feature a column.

    Examples
    --------
    >>> X, W = draw(np.random.default_rng(0), m=5, N=4, d=3, gamma=1, sigma=2)
    >>> X.shape, W.shape
    ((5, 3), (3, 4))
    """
    if not isinstance(rng, np.random.Generator):
        raise TypeError(f"rng must be a numpy.random.Generator, not {brief(rng)}")
    m, N = integer("m", m, 1, sys.maxsize), integer("N", N, 1, sys.maxsize)
    d = integer("d", d, 1, sys.maxsize)
    gamma, sigma = number("gamma", gamma), number("sigma", sigma)
    require_room("(m + N) * d", (m + N) * d)
    return gamma * rng.standard_normal((m, d)), sigma * rng.standard_normal((d, N))


def fourier_features(X: ArrayLike, W: ArrayLike) -> np.ndarray:
    r"""Return the Fourier features :math:`A_{jk} = \exp(i\langle x_j, \omega_k\rangle)`.

    Parameters
    ----------
    X : array_like of shape (m, d)
        Real data, a sample a row.
    W : array_like of shape (d, N)
        Real weights, a feature a column.

    Returns
    -------
    ndarray of shape (m, N)
        Complex, and within 1e-15 of ``np.exp(1j * (X @ W))``.

    Examples
    --------
    >>> fourier_features([[1.0]], [[0.0, np.pi / 3]]).round(3)
    array([[1. +0.j   , 0.5+0.866j]])
    """
    return phasors(_products(*_data_and_weights(X, W)))


def relu_features(X: ArrayLike, W: ArrayLike) -> np.ndarray:
    r"""Return the ReLU features :math:`A_{jk} = \max(\langle x_j, \omega_k\rangle, 0)`.

    The arguments and shapes are those of :func:`fourier_features`.

    Examples
    --------
    >>> relu_features([[1.0, 2.0]], [[1.0, -1.0], [1.0, 0.0]])
    array([[3., 0.]])
    """
    products = _products(*_data_and_weights(X, W))
    return np.maximum(products, 0.0, out=products)


@one_blas_thread()
def fourier_gram(X: ArrayLike, W: ArrayLike) -> np.ndarray:
    r"""Return :math:`A^*A/m` for ``A = fourier_features(X, W)``, without holding ``A``.

    The result has shape (N, N), and the working memory does not grow with m. Forming it squares
    the condition number: use it for deviations from the identity, never to solve.

    Examples
    --------
    >>> abs(fourier_gram([[0.0], [np.pi]], [[0.0, 1.0]])).round(12)
    array([[1., 0.],
           [0., 1.]])
    """
    X, W = _data_and_weights(X, W)
    m, N = len(X), W.shape[1]
    upper = np.zeros((N, N), complex, order="F")
    for rows in row_batches(m, N, max(GRAM_ROWS * N, CACHE_ENTRIES)):
        block = phasors(_products(X[rows], W))
        upper = zherk(1 / m, block.T, beta=1.0, c=upper, overwrite_c=True)
    # BLAS was handed the transpose, which needs no copy, so it summed the conjugate.
    gram = upper.conj()
    gram += upper.T
    np.fill_diagonal(gram, 1.0)
    return gram


@refuses_overflow
def fourier_kernel(W: ArrayLike, gamma: float, *, other: ArrayLike | None = None) -> np.ndarray:
    r"""Return the mean of the Gram matrix :math:`A^*A/m` over the data.

    For :math:`x \sim N(0, \gamma^2 I)` it is
    :math:`K_{jk} = \exp(-\gamma^2 |\omega_j - \omega_k|^2 / 2)`.

    Parameters
    ----------
    W : array_like of shape (d, N)
        Real weights, a feature a column.
    gamma : float
        The standard deviation of each entry of the data.
    other : array_like of shape (d, M), optional
        The weights :math:`\omega_k` of the columns of K, if they are not ``W``.

    Returns
    -------
    ndarray of shape (N, N) or (N, M)

    Examples
    --------
    >>> fourier_kernel([[0.0, 1.0]], gamma=1).round(3)
    array([[1.   , 0.607],
           [0.607, 1.   ]])
    """
    W, gamma = array("W", W, 2, real=True), number("gamma", gamma)
    if other is None:  # K is symmetric, so each pair is computed once
        K = squareform(np.exp(-0.5 * pdist(gamma * W.T, "sqeuclidean")))
        np.fill_diagonal(K, 1.0)
        return K
    other = array("other", other, 2, real=True)
    if len(other) != len(W):
        raise ValueError(f"other has {len(other)} rows, but W has {len(W)}")
    exponent = cdist(gamma * W.T, gamma * other.T, "sqeuclidean")
    exponent *= -0.5
    return np.exp(exponent, out=exponent)


def overlap(d: int, gamma: float, sigma: float) -> float:
    r"""Return :math:`q = (4\gamma^2\sigma^2 + 1)^{-d/4}`, the typical overlap of two features.

    It is the root mean square, over the weights, of an off-diagonal entry of
    :func:`fourier_kernel`. CS (3.2) reads :math:`Nq \le \sqrt\delta\,\eta`.

    Examples
    --------
    >>> round(overlap(4, gamma=1, sigma=1), 12)
    0.2
    """
    d, scale = integer("d", d), number("gamma", gamma) * number("sigma", sigma)
    return float(np.exp(-d / 4 * np.log1p(4 * scale * scale)))


def _data_and_weights(X: ArrayLike, W: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    X, W = array("X", X, 2, real=True), array("W", W, 2, real=True)
    if X.shape[1] != len(W):
        raise ValueError(f"X must be (m, d) and W (d, N), but X is {X.shape} and W is {W.shape}")
    return X, W


def _products(X: np.ndarray, W: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        products = X @ W
    if not np.isfinite(products).all():
        raise ValueError("X and W are too large: their product overflows")
    return products
