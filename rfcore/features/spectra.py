"""Singular values: the condition number, the distance from isometry and Marchenko-Pastur."""

import math

import numpy as np
from numpy.typing import ArrayLike

from rfcore.arguments import array, number
from rfcore.features.triangle import Triangle, singular_values
from rfcore.overflow import finite, refuses_overflow
from rfcore.threads import threads_for


@refuses_overflow
def condition_number(A: ArrayLike) -> float:
    r"""Return :math:`\kappa(A) = s_{\max}/s_{\min}`, over the min(m, N) singular values of A.

    It comes from ``A`` itself, never from the Gram matrix, whose condition number is its square.
    The relative error is about 1e-16 times the result, so a value above 1e15 says only that ``A``
    is singular to working precision.

    Parameters
    ----------
    A : array_like of shape (m, N)
        Real or complex.

    Returns
    -------
    float
        Infinite if the least singular value is zero.

    Examples
    --------
    >>> condition_number([[4.0, 0.0, 0.0], [0.0, 0.5, 0.0]])
    8.0
    """
    A = array("A", A, 2)
    if max(A.shape) < 1.5 * min(A.shape):  # too square to gain from a QR
        return spread(np.linalg.svdvals(A))
    with threads_for(A.size):
        return spread(singular_values(Triangle(A).R))


def spread(singular_values: np.ndarray) -> float:
    """Return the largest of some singular values over the least, or infinity if that is zero."""
    least, greatest = float(singular_values.min()), finite(float(singular_values.max()))
    return greatest / least if least > 0 else math.inf


def deviation(G: ArrayLike) -> float:
    r"""Return :math:`\|G - I\|_2 = \max_k |\lambda_k(G) - 1|` for a Hermitian matrix ``G``.

    This is the quantity that CS Theorem 3.1(a) and (b) bound.

    Examples
    --------
    >>> deviation([[1.25, 0.0], [0.0, 0.5]])
    0.5
    """
    G = array("G", G, 2)
    if G.shape[0] != G.shape[1]:
        raise ValueError(f"G must be square, but has shape {G.shape}")
    if abs(G - G.conj().T).max() > 1e-10 * abs(G).max():
        raise ValueError("G must be Hermitian")
    return float(abs(np.linalg.eigvalsh(G - np.eye(len(G)))).max())


def marchenko_pastur_edges(ratio: float) -> tuple[float, float]:
    r"""Return the ends :math:`s_\pm = 1 \pm \sqrt y` of the Marchenko-Pastur law.

    The law is the limit of the min(m, N) singular values of :math:`A/\sqrt{\max(m, N)}`, when the
    entries of A are independent with mean 0 and variance 1.

    Parameters
    ----------
    ratio : float
        N / m or m / N, which give the same law; y is the one that is at most 1.

    Examples
    --------
    >>> marchenko_pastur_edges(0.25), marchenko_pastur_edges(4)
    ((0.5, 1.5), (0.5, 1.5))
    """
    root = math.sqrt(_aspect(ratio))
    return 1 - root, 1 + root


def marchenko_pastur_density(s: ArrayLike, ratio: float) -> np.ndarray:
    r"""Return the density :math:`\sqrt{(s_+^2 - s^2)(s^2 - s_-^2)}/(\pi y s)` of singular values.

    ``s`` may have any shape. See :func:`marchenko_pastur_edges` for ``ratio``.

    Examples
    --------
    >>> (np.pi * marchenko_pastur_density([0.0, 1.0, 3.0], 1)).round(3)
    array([2.   , 1.732, 0.   ])
    """
    s, (low, high) = array("s", s, np.ndim(s), real=True), marchenko_pastur_edges(ratio)
    inside = np.clip(s, low, high)
    gap = 1 - (low / inside) ** 2 if low > 0 else 1.0
    return (s == inside) * np.sqrt((high - inside) * (high + inside) * gap) / np.pi / _aspect(ratio)


def marchenko_pastur_cdf(s: ArrayLike, ratio: float) -> np.ndarray:
    """Return the integral of :func:`marchenko_pastur_density` up to ``s``, in closed form.

    Examples
    --------
    >>> marchenko_pastur_cdf([0.0, 1.0, 2.0], 1).round(3)
    array([0.   , 0.609, 1.   ])
    """
    s, (low, high) = array("s", s, np.ndim(s), real=True), marchenko_pastur_edges(ratio)
    s, y = np.clip(s, low, high), _aspect(ratio)
    if y < 1e-12:  # the terms below cancel, and leave an error of 1e-16 / y
        raise ValueError(f"ratio must be between 1e-12 and 1e12, not {ratio}")
    below, above = np.sqrt((s - low) * (s + low)), np.sqrt((high - s) * (high + s))
    angles = (1 + y) * np.arctan2(below, above) - (1 - y) * np.arctan2(high * below, low * above)
    return np.clip((below * above / 2 + angles) / (np.pi * y), 0.0, 1.0)


def _aspect(ratio: float) -> float:
    ratio = number("ratio", ratio, strict=True)
    return min(ratio, 1 / ratio)
