"""Time of each public function at a usual size, a tenth of it and ten times it.

python -m benchmarks.scaling [FUNCTION ...]

The size that varies is the first one named. Peak memory is that at the largest.
"""

import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

import rfcore
from benchmarks.timing import cpu_seconds

Cases = Iterator[tuple[str, str, Callable[[], object]]]  # a function, its sizes and a call


def mathematics(k: int) -> Cases:
    """Yield the functions of the two papers. The first size is proportional to ``k``."""
    rng = np.random.default_rng(k)

    def problem(m: int, N: int, d: int = 12) -> tuple[np.ndarray, ...]:
        X, W = rng.normal(size=(m, d)), 0.4 * rng.normal(size=(d, N))
        return X, W, rfcore.fourier_features(X, W), np.sin(X[:, 0])

    X, W, A, y = problem(300 * k, 130)
    sizes = f"m = {len(X)}, N = 130"
    yield "fourier_features", sizes, partial(rfcore.fourier_features, X, W)
    yield "relu_features", sizes, partial(rfcore.relu_features, X, W)
    yield "fourier_gram", sizes, partial(rfcore.fourier_gram, X, W)
    yield "condition_number", sizes, partial(rfcore.condition_number, A)
    yield "least_squares", sizes, partial(rfcore.least_squares, A, y)
    bump, line = rfcore.Bump(12, 0.3), rfcore.Linear(np.ones(12))
    yield "Bump", f"m = {len(X)}", partial(bump, X)
    yield "Linear", f"m = {len(X)}", partial(line, X)

    N = 40 * k
    X, W, A, y = problem(80 + 500, N)
    sizes, widths = f"N = {N}, m = 80", np.unique(np.linspace(1, N, 400, dtype=int))
    sweep = partial(rfcore.double_descent, A[:80], y[:80], A[80:], y[80:], widths)
    yield "double_descent", f"{sizes}, at most 400 widths", sweep
    least = np.linalg.norm(A[:80] @ rfcore.least_squares(A[:80], y[:80]).coef - y[:80])
    yield "basis_pursuit", sizes, partial(rfcore.basis_pursuit, A[:80], y[:80], float(least) + 0.5)
    yield "rip_constant", f"{sizes}, s = 2", partial(rfcore.rip_constant, A[:80] / 80**0.5, 2)
    yield "exact_risk", f"N = {N}", partial(rfcore.exact_risk, bump, W, np.ones(N) / N, 1.0)
    shape: dict[str, Any] = {"m": 80, "N": N, "gamma": 1.0, "sigma": 0.4}
    yield "predict_condition_number", sizes, partial(rfcore.predict_condition_number, d=12, **shape)
    yield "predict_risk", sizes, partial(rfcore.predict_risk, bump, **shape)
    spectrum = 1 / np.arange(1, N + 1)
    yield "ridge_equivalent", f"{N} levels", partial(rfcore.ridge_equivalent, spectrum, 20)
    trials = partial(rfcore.run_trials, np.random.Generator.normal, trials=N, seed=0, name="idle")
    yield "run_trials", f"{N} trials of one number", trials

    step: dict[str, Any] = {"n": 80, "d": 100 * k, "N": 5000, "alpha": -0.4, "k_star": [3, 70]}
    step |= {"noise_variance": 0.05, "eta": [0.3, 3], "rule": ["gd", "ngd", "wlr"]}
    sizes = f"d = {step['d']}, n = 80, 12 points"
    yield "one_step_risk", f"{sizes}, 100 trials", partial(rfcore.one_step_risk, trials=100, **step)
    yield "predict_one_step_risk", sizes, partial(rfcore.predict_one_step_risk, **step)


def tables(k: int, folder: Path) -> Cases:
    """Yield the functions for a table of one's own, which has 12 inputs."""
    X, y = make_friedman1(1000 * k, n_features=12, noise=1.0, random_state=k)
    file, sizes = folder / f"{k}.csv", f"{len(X)} rows"
    pd.DataFrame(X).assign(y=y).to_csv(file, index=False, float_format="%.5f")
    yield "read_table", sizes, partial(rfcore.read_table, file, "y")

    weights = np.random.default_rng(k).normal(size=(12, 400))
    A, widths, ridges = np.cos(X[: 200 * k] @ weights), range(20, 401, 20), np.logspace(-5, 1, 10)
    sweep = partial(rfcore.leave_one_out, A, y[: len(A)], widths, ridges)
    yield "leave_one_out", f"m = {len(A)}, N = 400, 20 widths by 10 ridges", sweep

    X, y, sizes = X[: 100 * k], y[: 100 * k], f"{100 * k} rows"
    yield "risk_surface", sizes, partial(rfcore.risk_surface, X, y)
    name, model = "RandomFeatureRegressor", partial(rfcore.RandomFeatureRegressor, random_state=0)
    for words, options in ("", {}), (", sparsity = 50", {"sparsity": 50}):
        yield name, f"{sizes}, `fit`{words}", partial(model(**options).fit, X, y)
        fitted = model(bandwidth=1, **options).fit(X[:100], y[:100])
        yield name, f"{sizes}, `predict`{words}", partial(fitted.predict, X)


def milliseconds(call: Callable[[], object]) -> float:
    """Return the CPU time of a call: the best of three, if it takes less than a second."""
    first = cpu_seconds(call, repeats=1)
    return 1e3 * (min(first, cpu_seconds(call, repeats=2)) if first < 1 else first)


def megabytes(call: Callable[[], object]) -> float:
    """Return the peak of the memory that Python sees."""
    tracemalloc.start()
    cpu_seconds(call, repeats=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


if __name__ == "__main__":
    print("| Function | Usual size | A tenth, ms | Usual, ms | Ten times, ms | Ten times, MB |")
    print("| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        cases = ([*mathematics(k), *tables(k, Path(folder))] for k in (1, 10, 100))
        for (_, _, small), (name, sizes, usual), (_, _, large) in zip(*cases, strict=True):
            if name in (sys.argv[1:] or [name]):
                times = " | ".join(f"{milliseconds(call):.1f}" for call in (small, usual, large))
                print(f"| `{name}` | {sizes} | {times} | {megabytes(large):.1f} |", flush=True)
