r"""Bias, variance and risk after one gradient step, by formula.

The chapter ``one_step_prediction`` derives the recipe. ``regression.py`` describes a ridge fit,
``sequence_model.py`` the joint law of several, and ``step.py`` the error that they leave.
"""

import itertools
import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rfcore.twolayer.prediction.regression import Regression, UntrustedError, regression
from rfcore.twolayer.prediction.sequence_model import NOISE, SIGNAL, Rule, sequence_model
from rfcore.twolayer.prediction.step import Step
from rfcore.twolayer.settings import Grid, parameter_grids

# The largest ratio of the neglected terms' scale to the answer that is accepted. It was set by
# comparison with simulations, and decides only whether to answer, never what.
DOUBT = 1 / 3
LARGEST_SCALE = 1e150
ERRORS, RATIOS = ["bias", "variance", "risk"], ["bias_vs_rf", "bias_vs_lr"]


def predict_one_step_risk(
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
) -> pd.DataFrame:
    r"""Predict the table of :func:`rfcore.one_step_risk`, with no sampling and no fitted constant.

    The arguments are those of that function, less ``trials`` and ``seed``: every rule, both
    ridges, split or unsplit data, any width, spectrum and signal. The formula is a deterministic
    equivalent with corrections of relative order :math:`1/n`. It costs :math:`O(d)` for each
    grid point, and further values of ``eta`` are free.

    It is a heuristic, usually within 2% of the mean for :math:`n` near 100, and less accurate where
    few directions matter. It aims to refuse where it could be off by a factor of 2. The guide's
    page on audits reports a random search for such errors, and the one that it found.

    Returns
    -------
    pandas.DataFrame
        A row for each combination of the lists: its parameters, ``bias``, ``variance`` and
        ``risk``, and ``bias_vs_rf`` and ``bias_vs_lr``, the bias over that of random features or
        of linear regression, minus 1. A ratio is NaN if its baseline has no bias.

    Raises
    ------
    ValueError
        Where the formula cannot be trusted, and :func:`rfcore.one_step_risk` is needed: ``n`` or
        ``N`` is under 10; the ridge is small and two of ``n``, ``N`` and the number of directions
        that matter (``d``, or those above a gap in the spectrum) nearly agree; or the step acts on
        so few directions that nothing averages out. One such row refuses the whole table.

    Examples
    --------
    At the paper's settings, only the natural gradient beats linear regression.

    >>> table = predict_one_step_risk(
    ...     n=100, d=200, N=1000, alpha=-0.5, k_star=100, noise_variance=0.01, eta=1,
    ...     rule=["gd", "ngd", "wlr"],
    ... )
    >>> table.bias_vs_lr.round(2).tolist()
    [0.08, -0.06, 0.02]
    """
    grids = parameter_grids(
        n=n, d=d, N=N, alpha=alpha, k_star=k_star, noise_variance=noise_variance, eta=eta,
        rule=rule, lambda1=lambda1, lambda2=lambda2, split=split, spectrum=spectrum, signal=signal,
    )  # fmt: skip
    return pd.concat(map(_predict, grids), ignore_index=True)


def _predict(grid: Grid) -> pd.DataFrame:
    """Return the grid's table, or refuse it."""
    with np.errstate(all="ignore"):  # overflow is refused, and 0 / 0 is a ratio's NaN
        _require_range(grid)
        table = _evaluate(grid)
    if not np.isfinite(table[ERRORS]).all(axis=None):
        raise UntrustedError("the formula overflows at this scale")
    points = grid.points()
    if refused := (table.doubt > DOUBT).sum():
        worst = points.iloc[table.doubt.argmax(), -len(grid.shape) :]
        where = ", ".join(f"{name} = {value}" for name, value in worst.items())
        raise UntrustedError(
            f"the step acts on too few directions in {refused} of {len(points)} rows, as at {where}"
        )
    return pd.concat([points, table[ERRORS + RATIOS]], axis=1)


def _require_range(grid: Grid) -> None:
    """Refuse scales at which the products in the formula could leave the range of a float."""
    variances = [grid.spectrum.max(), *grid.noise_variance, *grid.signals**2 @ grid.spectrum]
    for name, values, limit in (
        ("an eigenvalue or a ridge", [*grid.spectrum, *grid.lambda1, *grid.lambda2], LARGEST_SCALE),
        ("the variance of the inputs, signal or noise", variances, math.sqrt(LARGEST_SCALE)),
    ):
        if any(value and not 1 / limit <= value <= limit for value in values):
            raise UntrustedError(f"{name} is beyond a factor of {limit:g} from 1")


def _evaluate(grid: Grid) -> pd.DataFrame:
    """Return the predicted columns, and the doubt about each row."""
    layers = [
        (regression(grid.spectrum, grid.n, grid.N, ridge), _linear(grid, ridge, "lambda2"))
        for ridge in grid.lambda2
    ]
    rules = [_rule(grid, name, ridge) for name in grid.rule for ridge in grid.lambda1]
    thetas = np.sqrt(grid.spectrum) * grid.signals
    cases = itertools.product(thetas, grid.noise_variance, rules, layers)
    rows = [_over_steps(grid, theta, noise, rule, *pair) for theta, noise, rule, pair in cases]
    return pd.DataFrame(np.vstack(rows), columns=[*ERRORS, *RATIOS, "doubt"])


def _linear(grid: Grid, ridge: float, name: str) -> Regression:
    return regression(grid.spectrum, grid.n, math.inf, ridge, name=name)


def _rule(grid: Grid, name: str, ridge: float) -> Rule:
    """Describe the rule of that name, with its ridge."""
    if name == "wlr":
        fit = _linear(grid, ridge, "lambda1")
        return Rule(fit.learned, fit.missed, is_fit=True, spare_samples=fit.spare_samples)
    gain = grid.spectrum if name == "gd" else grid.spectrum / (grid.spectrum + ridge)
    return Rule(gain, 1 - gain, is_fit=False, spare_samples=grid.n)


def _over_steps(
    grid: Grid, theta: np.ndarray, noise: float, rule: Rule, layer: Regression, linear: Regression
) -> np.ndarray:
    """Return a row of the table for each step size."""
    model = sequence_model(grid, layer, theta, noise, rule)
    step = Step(grid, layer, model, rule.spare_samples)
    bias, bias_doubt = step.error(SIGNAL)
    variance, variance_doubt = step.error(NOISE)
    risk, risk_doubt = step.error(SIGNAL, NOISE)
    extra = (layer.inflation - 1) * variance
    ratios = bias / bias[0] - 1, bias / linear.bias(theta) - 1
    doubt = np.max([bias_doubt, variance_doubt, risk_doubt], axis=0)
    return np.column_stack([bias, variance + extra, risk + extra, *ratios, doubt])[1:]
