"""Basis pursuit beside cvxpy, which is accurate, and spgl1, which is quick."""

import itertools
import logging
import statistics
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.linalg import norm
from scipy.fft import dct, fft

from benchmarks.timing import Comparison, cpu_seconds
from rfcore import basis_pursuit, fourier_features
from rfcore.trials import stream

Problem = tuple[np.ndarray, np.ndarray, float]
NOISE = 0.05  # as a share of the norm of the labels
SEED = 2  # the solver was tuned on seeds 0 and 1 only


def noisy(rng: np.random.Generator, A: np.ndarray, y: np.ndarray) -> Problem:
    """Add noise to the labels, and take its norm as the radius."""
    noise, radius = rng.normal(size=len(y)), NOISE * float(norm(y))
    return A, y + noise * (radius / norm(noise)), radius


def features(seed: int, sizes: list[tuple[int, int]], dimensions: list[int]) -> Iterator[Problem]:
    """Yield Fourier features with a sparse and a smooth target, for each size and dimension."""
    for (m, N), d in itertools.product(sizes, dimensions):
        rng = stream(seed, f"pursuit {m} {N} {d}")
        X = rng.normal(size=(m, d))
        A = fourier_features(X, rng.normal(size=(d, N)))
        yield noisy(rng, A, A[:, : m // 10] @ (rng.normal(size=(m // 10, 2)) @ [1, 1j]))
        yield noisy(rng, A, np.exp(-(X**2).sum(axis=1) / (2 * d)).astype(complex))


def planted(rng: np.random.Generator, A: np.ndarray) -> Iterator[Problem]:
    """Yield problems with 20 to 150 normal coefficients, which are complex if ``A`` is."""
    for count in 20, 50, 100, 150:
        coef = rng.normal(size=(count, 2)) @ [1, 1j if np.iscomplexobj(A) else 0]
        yield noisy(rng, A, A[:, rng.choice(A.shape[1], count, replace=False)] @ coef)


def families(seed: int) -> dict[str, Iterator[Problem]]:
    """Return the problems on which spgl1 is raced, by kind of matrix."""
    rng, spikes = stream(seed, "pursuit"), np.eye(600)
    rows = rng.choice(2560, 600, replace=False)
    partial_fourier = np.exp(2j * np.pi * np.outer(rows, np.arange(2560)) / 2560) / np.sqrt(600)
    unions = (np.hstack([spikes, transform(spikes, norm="ortho")]) for transform in (dct, fft))
    return {
        "Fourier features": features(seed, [(100, 500), (250, 2000), (500, 5000)], [3, 5, 10, 20]),
        "Gaussian": planted(rng, rng.normal(size=(600, 2560)) / np.sqrt(600)),
        "partial Fourier": planted(rng, partial_fourier),
        "two bases": (problem for A in unions for problem in planted(rng, A)),
    }


def ours(A: np.ndarray, y: np.ndarray, radius: float) -> tuple[float, float]:
    """Return the time and the optimal value, having checked the certificate."""
    fit = basis_pursuit(A, y, radius)
    value = float(norm(fit.coef, 1))
    assert np.abs(A.conj().T @ fit.dual).max() <= 1 + 1e-12
    assert norm(A @ fit.coef - y) <= (1 + 1e-6) * radius
    assert np.vdot(fit.dual, y).real - radius * norm(fit.dual) >= (1 - 1e-6) * value
    return cpu_seconds(partial(basis_pursuit, A, y, radius)), value


def against_cvxpy(A: np.ndarray, y: np.ndarray, radius: float) -> tuple[float, float]:
    """Return our time and that of the faster of Clarabel and SCS, at their defaults."""
    import cvxpy as cp

    seconds, value = ours(A, y, radius)
    times = []
    for solver in cp.CLARABEL, cp.SCS:
        c = cp.Variable(A.shape[1], complex=True)
        program = cp.Problem(cp.Minimize(cp.norm1(c)), [cp.norm2(A @ c - y) <= radius])
        times.append(cpu_seconds(partial(program.solve, solver=solver), repeats=1))
        assert solver == cp.SCS or abs(norm(np.asarray(c.value), 1) / value - 1) < 1e-5
    return seconds, min(times)


def against_spgl1(A: np.ndarray, y: np.ndarray, radius: float) -> tuple[float, float]:
    """Return our time and that of spgl1 at its defaults, which certify nothing."""
    from spgl1 import spg_bpdn

    logging.getLogger("spgl1").setLevel(logging.ERROR)
    theirs = cpu_seconds(partial(spg_bpdn, A, y, radius, iscomplex=np.iscomplexobj(A)))
    return ours(A, y, radius)[0], theirs


def summary(baseline: str, times: list[tuple[float, float]], target: float) -> Comparison:
    """Return the geometric means of our times and of theirs."""
    mine, theirs = map(statistics.geometric_mean, zip(*times, strict=True))
    return Comparison("basis_pursuit", baseline, mine, theirs, target)


def compare() -> Iterator[Comparison]:
    """Yield a row for cvxpy, and for spgl1 one for each family, for all, and for our worst case."""
    small = features(SEED, [(100, 500)], [3, 8, 20])
    yield summary("cvxpy, faster solver", [against_cvxpy(*problem) for problem in small], 50)
    everything = []
    for name, problems in families(SEED).items():
        times = [against_spgl1(*problem) for problem in problems]
        everything += times
        yield summary(f"spgl1, {name}", times, 1)
    yield summary("spgl1, all problems", everything, 4)
    yield summary("spgl1, worst problem", [max(everything, key=lambda t: t[0] / t[1])], 1)
