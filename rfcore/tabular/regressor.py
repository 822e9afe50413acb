"""Random feature regression as a scikit-learn estimator that tunes itself."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rfcore.arguments import integer, magnitude, number
from rfcore.batches import row_batches
from rfcore.features.solvers.regression import least_squares
from rfcore.overflow import refuses_overflow
from rfcore.tabular import tuning
from rfcore.tabular.samples import Samples, Waves, prepare
from rfcore.tabular.sparse import choose_radius, pruned_pursuit
from rfcore.threads import one_blas_thread

FEW_ROWS, MANY_FEATURES = 2000, 12_000  # so many are cheap, since the Gram matrix is the rows'
NARROWER = 1, 2, 4, 8  # a sparse model may need less than the ridge fit's bandwidth
LARGEST_MATRIX = 10**8  # entries of the features or of their Gram matrix, held at once


class RandomFeatureRegressor(RegressorMixin, BaseEstimator):
    r"""Fit :math:`\bar y + \sqrt{2/N} \sum_k c_k \cos(\langle z, \omega_k\rangle / \ell + b_k)`.

    Here :math:`z` is the input after scaling, the :math:`\omega_k` are standard Gaussian and the
    phases :math:`b_k` uniform. The coefficients minimise the mean squared error plus
    :math:`\lambda\|c\|^2`. Unless given, the bandwidth and the ridge are chosen by
    leave-one-out, in which the copies of a row are left out with it.

    Parameters
    ----------
    width : int, optional
        The number of features, :math:`N`. With a ridge more do no harm, so it is set by cost:
        12,000 for up to 2000 distinct rows, and 3000 for more rows or with ``sparsity``.
    bandwidth : float, optional
        The length :math:`\ell`. Scaled rows have a mean squared length of 1.
    ridge : float, optional
        The penalty :math:`\lambda \ge 0`.
    sparsity : int, optional
        Fit the model of CS Theorem 4.4 instead: :func:`basis_pursuit`, pruned to this many
        features. It uses at most 5000 distinct rows, drawn at random.
    radius : float, optional
        With ``sparsity``, the root mean square residual allowed before pruning, in the units of y.
        The one chosen is feasible, and no less than the noise that the ridge fit suggests.
    random_state : int or numpy.random.RandomState, optional
        The seed of the features, and of any choice of rows.

    Attributes
    ----------
    width_ : int
        The width used.
    bandwidth_ : float
        The bandwidth used.
    ridge_ : float
        The ridge used.
    radius_ : float or None
        The radius used, with ``sparsity``.
    coef_ : ndarray of shape (N,)
        The coefficients :math:`c`.
    intercept_ : float
        The mean of the labels.

    Examples
    --------
    >>> X = np.linspace(0, 600, 50)[:, None]
    >>> model = RandomFeatureRegressor(random_state=0).fit(X, np.sin(X[:, 0] / 100))
    >>> model.predict([[100 * np.pi / 2]]).round(2)
    array([1.])
    """

    def __init__(
        self,
        width: int | None = None,
        *,
        bandwidth: float | None = None,
        ridge: float | None = None,
        sparsity: int | None = None,
        radius: float | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.width = width
        self.bandwidth = bandwidth
        self.ridge = ridge
        self.sparsity = sparsity
        self.radius = radius
        self.random_state = random_state

    @one_blas_thread()
    @refuses_overflow
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Scale the inputs, choose what was not given, and fit."""
        self._check_parameters()
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        X, y = np.asarray(X), np.asarray(y, float)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        samples, self.scaling_, self.intercept_, unit = prepare(X, y, by_label=True)
        if self.sparsity:
            samples = samples.at_most(tuning.SEARCH_ROWS, rng)
        self.width_ = self._width_for(*samples.inputs.shape)
        self.waves_ = waves = Waves.draw(rng, samples.inputs.shape[1], self.width_)

        ridges = tuning.RIDGES if self.ridge is None else np.fmax([self.ridge], tuning.RIDGES[0])
        self.bandwidth_ = self.bandwidth or tuning.choose_bandwidth(samples, waves, ridges, rng)
        scored = self.ridge is None or self.sparsity is not None
        errors, coefs = tuning.ridge_path(samples, waves, self.bandwidth_, ridges, scored=scored)
        self.ridge_ = float(ridges[errors.argmin()] if self.ridge is None else self.ridge)
        self.radius_, coef = self.radius, coefs[:, errors.argmin()]
        if self.sparsity:
            coef = self._sparse(samples, self.sparsity, coef, errors.min(), unit)
        elif self.ridge_ < tuning.RIDGES[0]:
            A = samples.features(waves, self.bandwidth_)
            coef = least_squares(A, samples.y, self.ridge_).coef
        self.coef_ = unit * coef
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the fitted function at each row of ``X``."""
        check_is_fitted(self, "coef_")
        inputs = self.scaling_(validate_data(self, X, dtype=np.float64, reset=False))
        used = np.flatnonzero(self.coef_) if self.coef_.any() else np.arange(1)
        waves = self.waves_[used]
        coef = self.coef_[used] * np.sqrt(len(used) / len(self.coef_))  # as fewer waves are taller
        batches = row_batches(len(inputs), len(used))
        fits = [waves(inputs[rows] / self.bandwidth_) @ coef for rows in batches]
        return self.intercept_ + np.concatenate(fits)

    def _width_for(self, m: int, d: int) -> int:
        """Return the width, unless the fit would not fit in memory."""
        is_cheap = m <= FEW_ROWS and not self.sparsity
        width = self.width or (MANY_FEATURES if is_cheap else tuning.WIDTH)
        needs_svd = self.ridge is not None and self.ridge < tuning.RIDGES[0]
        rows_held = m if needs_svd or self.sparsity else min(m, width)
        if max(rows_held, d) * width > LARGEST_MATRIX:
            raise ValueError(
                f"width {width} is too large for {m} rows and {d} columns: it needs a matrix of "
                f"more than {LARGEST_MATRIX:,} entries" + ", with so small a ridge" * needs_svd
            )
        return width

    def _sparse(
        self, samples: Samples, sparsity: int, ridge_coef: np.ndarray, left_out: float, unit: float
    ) -> np.ndarray:
        """Return the pruned coefficients, and settle their radius and bandwidth."""
        A, y = samples.features(self.waves_, self.bandwidth_), samples.y
        if self.radius is not None:
            try:
                return pruned_pursuit(A, y, self.radius / unit, sparsity).coef
            except ValueError as error:  # whose message is in other units
                advice = "raise it, or leave it at None to have one chosen"
                raise ValueError(f"radius {self.radius:g} is out of reach: {advice}") from error
        # The noise lies between the ridge fit's errors on the rows fitted and on the rows left out.
        noise = (np.mean((A @ ridge_coef - y) ** 2) * left_out) ** 0.25
        bandwidths = [self.bandwidth] if self.bandwidth else [self.bandwidth_ / k for k in NARROWER]
        fits = {
            bandwidth: choose_radius(samples.features(self.waves_, bandwidth), y, noise, sparsity)
            for bandwidth in bandwidths
        }
        # Each feature in use counts against a fit, as in generalised cross-validation.
        free = {key: max(len(y) - len(np.flatnonzero(fit.coef)), 1) for key, fit in fits.items()}
        self.bandwidth_ = min(fits, key=lambda key: fits[key].residual / free[key])
        self.radius_ = unit * fits[self.bandwidth_].radius
        return fits[self.bandwidth_].coef

    def _check_parameters(self) -> None:
        if self.width is not None:
            integer("width", self.width)
        if self.bandwidth is not None:
            number("bandwidth", self.bandwidth, 1e-100)
        if self.ridge is not None:
            magnitude("ridge", self.ridge)
        if self.sparsity is not None:
            integer("sparsity", self.sparsity, 1, self.width or tuning.WIDTH)
        if self.radius is not None:
            number("radius", self.radius)
            if self.sparsity is None:
                raise ValueError("radius is for the sparse model, so it needs sparsity too")
