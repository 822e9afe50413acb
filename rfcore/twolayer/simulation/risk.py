"""Exact Monte Carlo for the two-layer linear network after one step of feature learning."""

import functools
import itertools
import math
import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rfcore.arguments import integer
from rfcore.overflow import refuses_overflow, require_room
from rfcore.trials import run_in_groups
from rfcore.twolayer.settings import Grid, parameter_grids
from rfcore.twolayer.simulation.network import Network, Sample
from rfcore.twolayer.simulation.one_draw import Fits, all_errors, fit_draw, linear_errors

Outcome = tuple[Fits, np.ndarray | None]  # one grid's fits, and the errors of linear regression

ROUNDING = 1e-20  # a bias below this share of the signal's energy is mostly rounding error
MODELS, ERRORS = ("", "rf_", "lr_"), ("bias", "variance", "risk")  # the first two axes of errors


@refuses_overflow
def one_step_risk(
    *,
    n: int,
    d: int | None = None,
    N: float | Iterable[float],
    alpha: float | Iterable[float] | None = None,
    k_star: int | Iterable[int] | None = None,
    noise_variance: float | Iterable[float],
    eta: float | Iterable[float],
    rule: str | Iterable[str],
    lambda1: float | Iterable[float] = 0.0,
    lambda2: float | Iterable[float] = 0.0,
    split: bool | Iterable[bool] = False,
    spectrum: ArrayLike | None = None,
    signal: ArrayLike | None = None,
    trials: int = 1000,
    seed: int = 0,
    per_trial: bool = False,
) -> pd.DataFrame:
    r"""Simulate the bias, variance and risk of a two-layer linear network after one step.

    The data are :math:`y = Xa^* + \epsilon`, with rows :math:`N(0, \Sigma)` and Gaussian noise.
    The weights :math:`W_0` and :math:`a` have :math:`N(0, 1/N)` entries. The step is NS (3), (4):

    .. math:: W_1 = W_0 + \eta \tilde a a^\top, \qquad
              \tilde a = P X^\top (y - X W_0 a / \sqrt N) / n.

    Ridge regression on :math:`XW_1` then gives :math:`\hat a = Hy`. Its bias is
    :math:`\|a^* - HXa^*\|_\Sigma^2`, its variance :math:`\|H\epsilon\|_\Sigma^2` and its risk
    :math:`\|a^* - \hat a\|_\Sigma^2`. The risk is their sum only in mean, and only if ``split``.

    The simulation is exact in law at every width. A trial takes :math:`O(dn^2)` time and
    :math:`O(dn)` memory whatever ``N``, and serves every grid point and both baselines.
    Each further ``alpha``, ``N`` or ``lambda2`` needs a factorisation, but no new data.

    Parameters
    ----------
    n, d : int
        The number of samples and their dimension.
    N : int, math.inf or list
        The width.
    alpha : float or list
        The decay of the spectrum :math:`\lambda_i = i^{-(1 + \alpha)}`; at least -1.
    k_star : int or list
        The one coordinate of the signal, counted from 1: :math:`a^* = e_k / \sqrt{\lambda_k}`.
    noise_variance, eta : float or list
        The variance of the noise, and the step size. ``eta=0`` is the random-feature model.
    rule : {"gd", "ngd", "wlr"} or list
        :math:`P` is :math:`I`, :math:`(\Sigma + \lambda^{(1)} I)^{-1}` or
        :math:`n (X^\top X + \lambda^{(1)} I)^{-1}`, in that order.
    lambda1, lambda2 : float or list
        The ridges of the step and of the second layer. ``lambda2=0`` needs ``d`` and ``N`` to be
        at least ``n``.
    split : bool or list
        Whether the step uses ``n`` samples of its own, as in the paper's theory, or the second
        layer's, as in its experiments.
    spectrum : array_like of shape (d,), optional
        Any positive eigenvalues of :math:`\Sigma`, in place of ``d`` and ``alpha``.
    signal : array_like of shape (d,) or (signals, d), optional
        Any :math:`a^*`, in place of ``k_star``. It is not normalised.
    trials, seed : int
        The number of draws of data and weights, at least 2, and their seed. Calls with the same
        seed, ``n`` and ``d`` share their data, so their trials can be paired.
    per_trial : bool
        Return a row for each trial and combination, indexed by trial, in place of the means. It
        has ``bias``, ``variance`` and ``risk``, and the same for random features (``rf_bias``, ...)
        and linear regression (``lr_bias``, ...). One trial is then enough.

    Returns
    -------
    pandas.DataFrame
        A row for each combination of the lists: its parameters, the means ``bias``, ``variance``
        and ``risk``, and ``bias_vs_rf`` and ``bias_vs_lr``, the mean bias over that of random
        features or of linear regression, minus 1. Each has a standard error such as ``bias_se``,
        paired for the ratios. A ratio is NaN if its baseline has no bias beyond rounding.

    Raises
    ------
    ValueError
        If ``k_star`` exceeds ``d``, or a system is singular: ``lambda2=0`` with ``d`` or ``N``
        below ``n``, or a spectrum too steep for double precision. Also if the sizes exceed the
        machine's memory, or the scales overflow.

    Warns
    -----
    RuntimeWarning
        If there is no ridge and ``d`` or ``N`` is within 3 of ``n``. Some of the errors then have
        no finite variance, or within 1 no finite mean: take quantiles, with ``per_trial``.

    Examples
    --------
    On a weak coordinate, the natural gradient alone removes over a tenth of the bias.

    >>> table = one_step_risk(
    ...     n=20, d=40, N=math.inf, alpha=0, k_star=30, noise_variance=0.01, eta=1,
    ...     rule=["gd", "ngd"], split=True, trials=200,
    ... )
    >>> (table.bias_vs_rf < -0.1).tolist()
    [False, True]
    """
    grids = parameter_grids(
        n=n, d=d, N=N, alpha=alpha, k_star=k_star, noise_variance=noise_variance, eta=eta,
        rule=rule, lambda1=lambda1, lambda2=lambda2, split=split, spectrum=spectrum, signal=signal,
    )  # fmt: skip
    if per_trial:
        tables = map(_by_trial, grids, _simulate(grids, trials, seed))
        return pd.concat(tables).sort_index(kind="stable")
    trials = integer("trials", trials, 2)
    least = min(min(grid.d, grid.N) for grid in grids)
    if 0 in grids[0].lambda2 and least <= grids[0].n + 3:
        warnings.warn(
            f"with lambda2 = 0 and min(d, N) = {least} so close to n = {n}, the "
            "errors are heavy-tailed: their means and standard errors need not converge",
            RuntimeWarning,
            stacklevel=3,  # the caller, beyond the decorator
        )
    return pd.concat(map(_summary, grids, _simulate(grids, trials, seed)), ignore_index=True)


def _by_trial(grid: Grid, errors: np.ndarray) -> pd.DataFrame:
    """Return a row for each trial and grid point, indexed by trial."""
    points, trials = grid.points(), errors.shape[2]
    names = [model + error for model in MODELS for error in ERRORS]
    columns = dict(zip(names, errors.reshape(len(names), -1), strict=True))
    index = pd.Index(np.arange(trials).repeat(len(points)), name="trial")
    return points.iloc[np.tile(points.index, trials)].assign(**columns).set_axis(index)


def _summary(grid: Grid, errors: np.ndarray) -> pd.DataFrame:
    """Return the means over the trials, and their standard errors.

    By the delta method a ratio of means r = x / y has the standard error of the mean of
    (x - r y) / y, in which whatever the two share cancels.
    """

    def standard_error(values: np.ndarray) -> np.ndarray:
        return values.std(axis=0, ddof=1) / math.sqrt(len(values))

    columns = {}
    for name, values in zip(ERRORS, errors[0], strict=True):
        columns[name], columns[f"{name}_se"] = values.mean(axis=0), standard_error(values)
    energy = np.repeat(grid.signals**2 @ grid.spectrum, np.prod(grid.shape[1:]))
    bias, rf_bias, lr_bias = errors[:, 0]
    for name, baseline in ("bias_vs_rf", rf_bias), ("bias_vs_lr", lr_bias):
        scale = baseline.mean(axis=0)
        scale[scale <= ROUNDING * energy] = np.nan
        columns[name] = change = (bias - baseline).mean(axis=0) / scale
        columns[f"{name}_se"] = standard_error((bias - baseline - change * baseline) / scale)
    return pd.concat([grid.points(), pd.DataFrame(columns)], axis=1)


def _simulate(grids: list[Grid], trials: int, seed: int) -> np.ndarray:
    """Return errors with axes (grid, model, error, trial, point). The grids share their draws."""
    require_room("n * d", grids[0].n * grids[0].d)
    points = len(grids) * math.prod(grids[0].shape)
    require_room("trials", integer("trials", trials) * 9 * points)  # 9 errors a row
    trial, finish = functools.partial(_trial, grids), functools.partial(_finish, grids)
    errors = np.stack(run_in_groups(trial, finish, trials=trials, seed=seed, name="one step"), -2)
    if not np.isfinite(errors).all():
        raise ValueError("the errors overflow: rescale spectrum, signal or noise_variance")
    return errors


def _trial(grids: list[Grid], rng: np.random.Generator) -> list[Outcome]:
    """Draw once, and return for each grid what it would give if it were simulated alone."""
    n, d = grids[0].n, grids[0].d
    white = white_first = Sample.draw(rng, n, d)
    if any(grid.split for grid in grids):
        white_first = Sample.draw(rng.spawn(1)[0], n, d)
    networks, state = {}, rng.bit_generator.state
    for N in {grid.N for grid in grids}:
        rng.bit_generator.state = state
        networks[N] = Network.draw(rng, white, N)

    results = []
    for _, group in itertools.groupby(grids, lambda grid: grid.alpha):
        alike = list(group)
        sample = white.scaled(alike[0].spectrum)
        fresh = sample if white_first is white else white_first.scaled(alike[0].spectrum)
        linear = linear_errors(alike[0], sample) if min(networks) < math.inf else None
        for grid in alike:
            fits = fit_draw(grid, networks[grid.N], sample, fresh if grid.split else sample)
            results.append((fits, linear))
    return results


def _finish(grids: list[Grid], trials: list[list[Outcome]]) -> np.ndarray:
    """Return the errors with axes (trial, grid, model, error, point)."""
    errors = []
    for index, grid in enumerate(grids):
        fits, linear = zip(*(outcomes[index] for outcomes in trials), strict=True)
        errors.append(all_errors(grid, fits, linear))
    return np.moveaxis(np.array(errors), -2, 0)
