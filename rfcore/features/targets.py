r"""Target functions whose risk under Fourier features is known exactly.

Throughout, :math:`x \sim N(0, \gamma^2 I)`, :math:`\omega \sim N(0, \sigma^2 I)` and
:math:`\phi_k(x) = \exp(i\langle x, \omega_k\rangle)`. Both targets offer their values
``target(X)``, their ``energy`` :math:`E|f|^2` and their ``correlations``
:math:`b_k = E[f\bar\phi_k]`.
"""

import math
import sys

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import roots_hermitenorm

from rfcore.arguments import EPSILON, array, brief, integer, magnitude, vector
from rfcore.batches import row_batches
from rfcore.features.maps import fourier_features, fourier_kernel
from rfcore.overflow import finite, refuses_overflow, require_room

RISK_TOLERANCE = 1e-3  # the relative error above which no risk is returned
KERNEL_ROWS = 128  # in a block of the kernel; small blocks gain most from symmetry
MAX_NODES = 300_000  # of a quadrature rule


class Bump:
    r"""The bump :math:`f(x) = a_0\exp(i\mu\cdot(x - x_0) - \tau^2|x - x_0|^2/2)`.

    It is the mixture :math:`\int\alpha(\omega)e^{i\omega\cdot x}d\omega` with
    :math:`\alpha(\omega) = a_0 N(\omega; \mu, \tau^2 I)e^{-i\omega\cdot x_0}`. With
    :math:`\tau = \sigma` and the defaults all its coefficients are equal; with
    :math:`\tau \ll \sigma` a few carry most of the weight.

    Parameters
    ----------
    d : int
        The dimension.
    tau : float
        The bandwidth :math:`\tau`, the inverse of the bump's width.
    amplitude : float, default 1
        The height :math:`a_0`.
    frequency, centre : array_like of shape (d,), optional
        :math:`\mu` and :math:`x_0`, by default zero.

    Examples
    --------
    >>> f = Bump(2, tau=0.5)
    >>> f([[0.0, 0.0]]), round(f.rho_norm(sigma=1), 12), round(f.energy(gamma=1), 3)
    (array([1.+0.j]), 4.0, 0.667)
    """

    def __init__(
        self,
        d: int,
        tau: float,
        *,
        amplitude: float = 1.0,
        frequency: ArrayLike | None = None,
        centre: ArrayLike | None = None,
    ) -> None:
        self.d, self.tau = integer("d", d, 1, sys.maxsize), magnitude("tau", tau, strict=True)
        require_room("d", 2 * self.d)
        self.amplitude = magnitude("amplitude", amplitude, -math.inf)
        self.frequency = np.zeros(d) if frequency is None else vector("frequency", frequency, d)
        self.centre = np.zeros(d) if centre is None else vector("centre", centre, d)

    @refuses_overflow
    def __call__(self, X: ArrayLike) -> np.ndarray:
        """Return the complex values at the rows of ``X``, which has shape (m, d)."""
        offsets = _data(X, self.d) - self.centre
        decay = self.tau**2 * np.sum(offsets**2, axis=1) / 2
        return self.amplitude * np.exp(1j * (offsets @ self.frequency) - decay)

    @refuses_overflow
    def energy(self, gamma: float) -> float:
        """Return :math:`E|f|^2`, the risk of predicting zero."""
        D = 1 + 2 * (magnitude("gamma", gamma) * self.tau) ** 2
        shift = self.tau**2 * (self.centre @ self.centre) / D
        return self.amplitude**2 * D ** (-self.d / 2) * math.exp(-shift)

    @refuses_overflow
    def correlations(self, W: ArrayLike, gamma: float) -> np.ndarray:
        r"""Return :math:`b_k = E[f\bar\phi_k]` for the columns of ``W``, which is (d, N)."""
        u, gamma = self.frequency - _weights(W, self.d).T, magnitude("gamma", gamma)
        D = 1 + (gamma * self.tau) ** 2
        decay = self.tau**2 * (self.centre @ self.centre) + gamma**2 * np.sum(u**2, axis=1)
        phase = ((D - 1) / D * u - self.frequency) @ self.centre
        return self.amplitude * D ** (-self.d / 2) * np.exp(1j * phase - decay / (2 * D))

    @np.errstate(over="ignore")
    def rho_norm(self, sigma: float) -> float:
        r"""Return :math:`\|f\|_\rho = \sup|\alpha/\rho|`, which is infinite outside CS's class.

        A value beyond the range of a float is returned as infinity too.
        """
        sigma, shift = magnitude("sigma", sigma, strict=True), self.frequency @ self.frequency
        if self.amplitude == 0 or (self.tau == sigma and shift == 0):
            return abs(self.amplitude)
        if self.tau >= sigma:
            return math.inf
        exponent = self.d * math.log(sigma / self.tau) + shift / (2 * (sigma**2 - self.tau**2))
        return abs(self.amplitude) * float(np.exp(exponent))

    @refuses_overflow
    def coefficients(self, W: ArrayLike, sigma: float) -> np.ndarray:
        r"""Return CS's :math:`c^*_k = \alpha(\omega_k)/(N\rho(\omega_k))`; ``W`` is (d, N)."""
        omega, sigma = _weights(W, self.d).T, magnitude("sigma", sigma, strict=True)
        squares = (omega / sigma) ** 2 - ((omega - self.frequency) / self.tau) ** 2
        exponent = self.d * math.log(sigma / self.tau) + np.sum(squares, axis=1) / 2
        return self.amplitude / len(omega) * np.exp(exponent - 1j * (omega @ self.centre))


class Linear:
    r"""The target :math:`f(x) = \beta\cdot x` of CS Figure 2.1.

    It is unbounded, so it lies outside the class that the theorems of CS cover.

    Parameters
    ----------
    beta : array_like of shape (d,)
        The real slope.

    Examples
    --------
    >>> f = Linear([3.0, 4.0])
    >>> f([[1.0, 1.0]]), f.energy(gamma=1)
    (array([7.]), 25.0)
    """

    def __init__(self, beta: ArrayLike) -> None:
        self.beta = array("beta", beta, 1, real=True)
        self.d = len(self.beta)

    @refuses_overflow
    def __call__(self, X: ArrayLike) -> np.ndarray:
        """Return the values at the rows of ``X``, which has shape (m, d)."""
        return _data(X, self.d) @ self.beta

    @refuses_overflow
    def energy(self, gamma: float) -> float:
        """Return :math:`E|f|^2`, the risk of predicting zero."""
        return finite(magnitude("gamma", gamma) ** 2 * float(self.beta @ self.beta))

    @refuses_overflow
    def correlations(self, W: ArrayLike, gamma: float) -> np.ndarray:
        r"""Return :math:`b_k = E[f\bar\phi_k]` for the columns of ``W``, which is (d, N)."""
        W, gamma = _weights(W, self.d), magnitude("gamma", gamma)
        return -1j * gamma**2 * (self.beta @ W) * np.exp(-(gamma**2) * np.sum(W**2, axis=0) / 2)


@refuses_overflow
def exact_risk(target: Bump | Linear, W: ArrayLike, coef: ArrayLike, gamma: float) -> float:
    r"""Return the risk :math:`E|f(x) - \sum_k c_k\phi_k(x)|^2`, with no test sample.

    It equals :math:`E|f|^2 - 2\,\mathrm{Re}\,c^*b + c^*Kc`, with K from
    :func:`~rfcore.features.maps.fourier_kernel`. Those terms cancel when the coefficients are
    large or the fit is very good. Where that could cost more than 0.1%, the squared residual is
    integrated by Gauss-Hermite rules of rising order instead, which takes a small d.

    Parameters
    ----------
    target : Bump or Linear
        The function f.
    W : array_like of shape (d, N)
        The weights of the features.
    coef : array_like of shape (N,)
        The coefficients c.
    gamma : float
        The standard deviation of each entry of x.

    Raises
    ------
    FloatingPointError
        If neither method resolves the risk.

    Examples
    --------
    The constant 1 misses f(x) = 2x by 4 + 1:

    >>> exact_risk(Linear([2.0]), [[0.0]], [1.0], gamma=1)
    5.0
    """
    if not isinstance(target, Bump | Linear):
        raise TypeError(f"target must be a Bump or a Linear, not {brief(target)}")
    W, coef, gamma = _weights(W, target.d), array("coef", coef, 1), magnitude("gamma", gamma)
    if len(coef) != W.shape[1]:
        raise ValueError(f"coef has {len(coef)} entries, but W has {W.shape[1]} columns")
    parts = np.column_stack([coef.real, coef.imag, abs(coef)])
    forms = np.zeros(3)
    for rows in row_batches(len(coef), 1, KERNEL_ROWS):
        # K is symmetric, so the entries to the right of a diagonal block count for those below it.
        K = fourier_kernel(W[:, rows], gamma, other=W[:, rows.start :])
        counted = np.vstack([parts[rows], 2 * parts[rows.stop :]])
        forms += np.sum(parts[rows] * (K @ counted), axis=0)
    energy = target.energy(gamma)
    risk = energy - 2 * np.vdot(coef, target.correlations(W, gamma)).real + forms[0] + forms[1]
    if RISK_TOLERANCE * risk >= 4 * EPSILON * (energy + forms[2]):
        return float(risk)
    return _risk_by_quadrature(target, W, coef, gamma)


def relative_risk(target: Bump | Linear, W: ArrayLike, coef: ArrayLike, gamma: float) -> float:
    """Return :func:`exact_risk` over the risk of predicting zero, or NaN if rounding hides it.

    In a sweep, a fit whose risk cannot be resolved then leaves a gap, and the others are kept.

    Examples
    --------
    >>> relative_risk(Linear([2.0]), [[0.0]], [1.0], gamma=1)
    1.25
    """
    try:
        risk = exact_risk(target, W, coef, gamma)
    except FloatingPointError:
        return math.nan
    if (energy := target.energy(gamma)) == 0:
        raise ValueError(f"target has no energy at gamma = {gamma:g}, so no risk is relative to it")
    return risk / energy


def _risk_by_quadrature(
    target: Bump | Linear, W: np.ndarray, coef: np.ndarray, gamma: float
) -> float:
    """Raise the order of a product rule until two orders agree on a risk that is above rounding."""
    d, previous = target.d, math.inf
    rounding = EPSILON * (np.linalg.norm(coef) + math.sqrt(target.energy(gamma)))
    for order in (4, 6, 8, 10, 12, 16, 20, 26, 34, 44, 60, 90, 140):
        if order**d > MAX_NODES:
            break
        nodes, weights = roots_hermitenorm(order)
        grid = np.indices((order,) * d).reshape(d, -1).T
        X, mass = gamma * nodes[grid], np.prod(weights[grid] / weights.sum(), axis=1)
        risk = sum(
            mass[rows] @ abs(target(X[rows]) - fourier_features(X[rows], W) @ coef) ** 2
            for rows in row_batches(len(X), 4 * len(coef))  # complex, with temporaries
        )
        # The residual's rounding errors are independent between nodes, and so add in squares.
        if abs(risk - previous) + (4 * rounding) ** 2 <= RISK_TOLERANCE * risk:
            return float(risk)
        previous = risk
    raise FloatingPointError(
        f"the risk is lost to cancellation (coef has norm {np.linalg.norm(coef):.1e}), and "
        f"quadrature in {d} dimensions does not resolve it; estimate it on a test sample"
    )


def _data(X: ArrayLike, d: int) -> np.ndarray:
    X = array("X", X, 2, real=True)
    if X.shape[1] != d:
        raise ValueError(f"X must have d = {d} columns, but has shape {X.shape}")
    return X


def _weights(W: ArrayLike, d: int) -> np.ndarray:
    W = array("W", W, 2, real=True)
    if len(W) != d:
        raise ValueError(f"W must have d = {d} rows, but has shape {W.shape}")
    return W
