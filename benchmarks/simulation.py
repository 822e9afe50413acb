"""``one_step_risk`` beside the dense formulas of NS Section 4.1, also its tests' oracle."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.timing import Comparison, cpu_seconds
from rfcore.twolayer.settings import Grid, parameter_grid
from rfcore.twolayer.simulation.network import Network, Sample
from rfcore.twolayer.simulation.one_draw import all_errors, fit_draw, linear_errors
from rfcore.twolayer.simulation.risk import one_step_risk

Data = tuple[np.ndarray, np.ndarray]

POINT: dict[str, Any] = {
    "n": 100, "d": 200, "N": 1000, "alpha": -0.5,
    "k_star": 100, "noise_variance": 0.01, "eta": 1.0, "rule": "ngd",
}  # fmt: skip
GRID = POINT | {
    "k_star": [1, 10, 60, 100, 200],
    "rule": ["gd", "ngd"],
    "eta": np.logspace(-1, 1, 8),
}


def dense_draw(grid: Grid, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, Data, Data]:
    """Draw W0, a, the second layer's inputs and unit noise, and the first layer's."""
    n, d, N = grid.n, grid.d, int(grid.N)
    W0, a = rng.normal(0, N**-0.5, (d, N)), rng.normal(0, N**-0.5, N)
    data = [
        (rng.standard_normal((n, d)) * np.sqrt(grid.spectrum), rng.standard_normal(n))
        for _ in range(1 + grid.split)
    ]
    return W0, a, data[0], data[-1]


def dense_errors(grid: Grid, W0: np.ndarray, a: np.ndarray, data: Data, first: Data) -> np.ndarray:
    """Return what ``draw_errors`` does, by the printed formulas, one grid point at a time."""
    (X, noise), (X1, noise1), n = data, first, grid.n
    axes = grid.signals, grid.noise_variance, grid.rule, grid.lambda1, grid.lambda2, grid.eta
    points = []
    for signal, variance, rule, lambda1, lambda2, eta in itertools.product(*axes):
        sigma = math.sqrt(variance)
        residual = X1 @ signal + sigma * noise1 - X1 @ (W0 @ a) / math.sqrt(grid.N)
        if rule == "wlr":
            g = np.linalg.pinv(X1.T @ X1 + lambda1 * np.eye(grid.d), rtol=1e-12) @ X1.T @ residual
        else:
            g = X1.T @ residual / n / (1 if rule == "gd" else grid.spectrum + lambda1)
        W1 = W0 + np.outer(eta * g, a)
        targets = np.column_stack([X @ signal, sigma * noise])
        models = []
        for PXt in W1 @ W1.T @ X.T, W0 @ W0.T @ X.T, X.T:
            fit, wobble = (PXt @ np.linalg.solve(X @ PXt + lambda2 * np.eye(n), targets)).T
            models.append(np.array([signal - fit, wobble, signal - fit - wobble]) ** 2)
        points.append(np.array(models) @ grid.spectrum)
    return np.stack(points, axis=-1)


def reduced_errors(
    grid: Grid, W0: np.ndarray, a: np.ndarray, data: Data, first: Data
) -> np.ndarray:
    """Return the simulator's errors for the same weights and data."""
    sample = Sample(*data)
    rotated = sample.rotate(np.eye(grid.d)).T @ W0
    basis = np.linalg.qr(np.column_stack([rotated[: sample.rows].T, a]))[0]
    if len(a) <= sample.rows:
        basis = np.column_stack([basis, np.zeros(len(a))])
    W = rotated @ basis
    W[: sample.rows] = np.tril(W[: sample.rows])
    return draw_errors(grid, Network(W, a @ basis), sample, Sample(*first))


def draw_errors(grid: Grid, network: Network, sample: Sample, first: Sample) -> np.ndarray:
    """Return the simulator's errors for one draw, with axes (model, error, point)."""
    fits = fit_draw(grid, network, sample, first)
    return all_errors(grid, [fits], [linear_errors(grid, sample)])[:, :, 0]


def compare() -> Iterator[Comparison]:
    """Time one trial at the paper's sizes. The baseline draws once for all its grid points."""
    yield _compare("one_step_risk, 80 grid points", GRID, dense_trials=1, target=100)
    yield _compare("one_step_risk, one point", POINT, dense_trials=40, target=3)


def _compare(path: str, settings: dict[str, Any], dense_trials: int, target: float) -> Comparison:
    grid, rng, trials = parameter_grid(**settings), np.random.default_rng(0), 200
    draw = dense_draw(grid, rng)
    np.testing.assert_allclose(reduced_errors(grid, *draw), dense_errors(grid, *draw), rtol=1e-9)
    ours = cpu_seconds(lambda: one_step_risk(**settings, trials=trials))
    theirs = cpu_seconds(
        lambda: [dense_errors(grid, *dense_draw(grid, rng)) for _ in range(dense_trials)]
    )
    return Comparison(path, "dense formulas", ours / trials, theirs / dense_trials, target)
