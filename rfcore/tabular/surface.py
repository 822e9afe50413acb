"""A table's leave-one-out error over width and ridge, measured and predicted."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rfcore.arguments import LARGEST_SCALE, array, integer, magnitude, number, sequence, system
from rfcore.effective_ridge import ridge_equivalent
from rfcore.features.maps import fourier_kernel
from rfcore.overflow import refuses_overflow
from rfcore.tabular import tuning
from rfcore.tabular.left_out import risk_table
from rfcore.tabular.samples import Samples, Waves, prepare
from rfcore.threads import one_blas_thread
from rfcore.trials import run_trials, stream

RIDGES = [0.0, *(float(f"{digit}e{power}") for power in range(-9, 0) for digit in (1, 3))]
LEAST_ROWS, MOST_ROWS = 5, 4000
WIDEST_RUN = 10_000  # a greater width is only predicted
FULL_EFFORT = 300  # a matrix with both sides longer gets fewer draws, as it varies less
AGREEMENT = 0.25  # in the logarithm, with a standard error to spare
RESOLVED = 1e-13  # a smaller share of the kernel's largest eigenvalue is spoilt by rounding


@one_blas_thread()
@refuses_overflow
def risk_surface(
    X: ArrayLike,
    y: ArrayLike,
    widths: Iterable[int] | None = None,
    ridges: Iterable[float] | None = None,
    *,
    bandwidth: float | None = None,
    trials: int = 20,
    rows: int = 1000,
    seed: int = 0,
    screen: bool = True,
) -> pd.DataFrame:
    """Map the leave-one-out error of :class:`RandomFeatureRegressor` over width and ridge.

    The columns are scaled and the labels centred once, on all rows. Rows with equal inputs are
    left out together, and so are near copies: the error is that at an input not seen before.

    Parameters
    ----------
    X, y : array_like of shapes (n, d) and (n,)
        Raw, finite numbers. :func:`read_table` makes them from a file.
    widths : iterable of int, optional
        Those up to 10,000 are measured. By default they rise by factors of root 2 through the
        number m of distinct rows used, and double from 2m: measured up to 4m, predicted to 32m.
    ridges : iterable of float, optional
        By default 0, and 1e-9 to 0.3 by factors of about 3.
    bandwidth : float, optional
        By default the one of least leave-one-out error, with many features and the best ridge.
    trials : int, default 20
        Draws of the features at each width. Where rows and width both exceed 300 there are
        fewer, down to a fifth.
    rows : int, default 1000
        If there are more distinct rows, this many are drawn at random. At most 4000.
    seed : int, default 0
        The seed of the features and of that choice.
    screen : bool, default True
        The prediction is a heuristic, which can be far too low in few dimensions. So it is NaN
        unless the nearest measurement on each side, at that ridge, confirms it to about 25%.
        False keeps it wherever it can be computed, for a study of the formula itself.

    Returns
    -------
    pandas.DataFrame
        A row for each ``width`` and ``ridge``. ``measured`` is the mean over ``draws`` draws, with
        the standard error ``measured_se``; ``predicted`` comes from the kernel matrix; ``limit``
        is the exact error of infinitely many features. All are mean squared errors in the units
        of y, or NaN. Its ``attrs`` hold the ``bandwidth``, the ``rows`` used and their
        ``variance``, which is the error of predicting the mean.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(40, 6))
    >>> found = risk_surface(X, X[:, 0] + rng.normal(size=40), ridges=[0])
    >>> int(found.width[found.measured.idxmax()])
    40
    """
    X, y = system(array("X", X, 2, real=True), array("y", y, 1, real=True), ("X", "y"))
    magnitude("the largest entry of y", abs(y).max())
    trials, rows = integer("trials", trials), integer("rows", rows, LEAST_ROWS, MOST_ROWS)
    ridges = sequence("ridges", RIDGES if ridges is None else ridges)
    ridges = sorted({magnitude("each of ridges", ridge) for ridge in ridges})
    rng = stream(seed, "rows and bandwidth")
    samples, _, _, unit = prepare(X, y, by_label=False)
    samples = samples.at_most(rows, rng)
    m, d = samples.inputs.shape
    if m < LEAST_ROWS:
        raise ValueError(f"X must have at least {LEAST_ROWS} distinct rows, not {m}")
    widths, run = _widths(widths, m)
    if bandwidth is None:
        waves = Waves.draw(rng, d, tuning.WIDTH)
        bandwidth = tuning.choose_bandwidth(samples, waves, tuning.RIDGES, rng)
    bandwidth = number("bandwidth", bandwidth, 1 / LARGEST_SCALE)

    grid = pd.MultiIndex.from_product([sorted({*widths, *run}), ridges], names=["width", "ridge"])
    found = pd.concat([_measure(samples, bandwidth, N, ridges, trials, seed) for N in run])
    found = found.reindex(grid)
    *predicted, limit = _predict(samples, bandwidth, [*grid.unique("width"), math.inf], ridges)
    found.insert(2, "predicted", np.ravel(predicted))
    found.insert(3, "limit", np.tile(limit, len(predicted)))
    scatter = np.average(samples.scatter, weights=samples.count)  # which no fit can explain
    found[["measured", "predicted", "limit"]] += scatter
    if screen:
        found["predicted"] = found.predicted.where(_confirmed(found))
    found[["measured", "measured_se", "predicted", "limit"]] *= unit**2
    found = found.fillna({"draws": 0}).astype({"draws": int}).loc[widths].reset_index()
    variance = unit**2 * float(np.mean(samples.y**2) + scatter)
    found.attrs = {"bandwidth": bandwidth, "rows": m, "variance": variance}
    return found


def _widths(given: Iterable[int] | None, m: int) -> tuple[list[int], list[int]]:
    """Return the widths to report and those to run, which include one to confirm the widest by."""
    if given is None:
        widths = sorted({round(m * 2 ** (k / 2)) for k in [*range(-24, 3), 4, 6, 8, 10]} - {0, 1})
        return widths, [width for width in widths if width <= 4 * m]
    widths = sorted({integer("each of widths", n, 1, 10**12) for n in sequence("widths", given)})
    return widths, sorted({width if width <= WIDEST_RUN else 4 * m for width in widths})


def _measure(
    samples: Samples, bandwidth: float, width: int, ridges: list[float], trials: int, seed: int
) -> pd.DataFrame:
    """Return the mean error at one width, over independent draws of the features."""
    m, d = samples.inputs.shape
    share = np.clip((FULL_EFFORT / min(m, width)) ** 2, 1 / 5, 1)
    draws = max(math.ceil(trials * share), min(trials, 3))

    def trial(rng: np.random.Generator) -> np.ndarray:
        A = samples.features(Waves.draw(rng, d, width), bandwidth)
        return risk_table(A, samples.y, np.array([width]), m * np.array(ridges))[0]

    risks = run_trials(trial, trials=draws, seed=seed, name=f"width {width}", threads=True)
    each = pd.DataFrame(risks, columns=pd.MultiIndex.from_product([[width], ridges]))
    return pd.DataFrame({"measured": each.mean(), "measured_se": each.sem(), "draws": draws})


def _predict(
    samples: Samples, bandwidth: float, widths: list[float], ridges: list[float]
) -> Iterator[np.ndarray]:
    """Yield for each width the means over draws: exact at infinite width, NaN if unresolved.

    With S = (K + nu)^-1, the residual at row i has mean (S y)_i / S_ii, as for the kernel K with
    a larger penalty nu, and variance (S K S)_ii / S_ii^2 times y'S K S y / (N - tr K S K S).
    """
    K = fourier_kernel(samples.inputs.T, 1 / bandwidth) * np.outer(samples.root, samples.root)
    e, U = np.linalg.eigh(K)
    e, b, shares = e.clip(0), samples.y @ U, U.T**2
    for width in widths:
        nu = len(e) * np.array(ridges)
        if width < math.inf:  # nu (1 - tr K S / N) = m ridge
            nu = np.array([ridge_equivalent(e, width, ridge=width * each).kappa for each in nu])
        nu[e[0] + nu < RESOLVED * e[-1]] = np.nan
        shifted = e + nu[:, None]  # a row for each ridge, in the basis of K's eigenvectors
        room = width - np.sum((e / shifted) ** 2, axis=1)
        room[room <= 0] = np.nan  # the peak itself, where the mean is infinite
        S, SKS = 1 / shifted, e / shifted**2
        mean, variance = (S * b) @ U.T, SKS @ shares * (SKS @ b**2 / room)[:, None]
        yield np.mean((mean**2 + variance) / (S @ shares) ** 2, axis=1)


def _confirmed(found: pd.DataFrame) -> pd.Series:
    """Say where the formula agrees with the nearest measured width on each side that has one."""
    doubt = abs(np.log(found.predicted / found.measured)) + found.measured_se / found.measured
    agrees = (doubt <= AGREEMENT).astype(float).where(found.measured.notna()).groupby("ridge")
    return (agrees.ffill() == 1) & (agrees.bfill() != 0)
