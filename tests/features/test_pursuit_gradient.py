"""Basis pursuit at sizes where gradient steps go first. A recomputed certificate is the oracle."""

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose
from sklearn.datasets import make_friedman1

from rfcore import RandomFeatureRegressor, basis_pursuit
from rfcore.features.solvers import conic
from rfcore.features.solvers.lasso import gradient, path

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def without_cvxpy(monkeypatch):
    monkeypatch.setattr(conic, "solve", lambda A, y, radius: [])


def planted(is_complex, count=8, shape=(80, 200)):
    rng = np.random.default_rng(0)
    A = rng.normal(size=(*shape, 2)) @ [1, 1j if is_complex else 0]
    return A, A[:, :count].sum(axis=1)


def certified(A, y, radius):
    fit = basis_pursuit(A, y, radius)
    assert np.abs(A.conj().T @ fit.dual).max() <= 1 + 1e-12
    assert norm(A @ fit.coef - y) <= max(radius * (1 + 1e-6), 1e-10 * norm(y))
    assert np.vdot(fit.dual, y).real - radius * norm(fit.dual) >= (1 - 1e-6) * norm(fit.coef, 1)
    return fit.coef


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("scale", [1e-150, 1, 1e100])
@pytest.mark.parametrize("order", ["C", "F"])
def test_gradient_steps_alone_reach_newtons_answer(monkeypatch, is_complex, scale, order):
    A, y = planted(is_complex)
    with monkeypatch.context() as patch:
        patch.setattr(path, "FEW_ROWS", np.inf)
        expected = certified(A, y, 0.05 * norm(y))
    monkeypatch.setattr(path, "STEPS", 0)
    coef = certified(np.asarray(scale * A, order=order), y, 0.05 * norm(y))
    assert_allclose(scale * coef, expected, atol=1e-5)
    assert np.array_equal(coef != 0, expected != 0)


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("share", [0, 1e-8, 1e-3, 0.5, 1 - 1e-5])
@pytest.mark.parametrize("count", [1, 8, 200])
def test_newton_finishes_what_gradient_steps_leave(is_complex, share, count):
    A, y = planted(is_complex, count)
    certified(A, y, share * norm(y))


@pytest.mark.parametrize("scale", [1e-150, 1, 1e100])
def test_splitting_finishes_a_support_larger_than_the_rows(monkeypatch, scale):
    A, y = planted(True, 800, (200, 800))
    with monkeypatch.context() as patch:
        patch.setattr(path, "FEW_ROWS", np.inf)
        expected = certified(A, y, 0.05 * norm(y))
    assert np.count_nonzero(expected) > len(A)
    monkeypatch.setattr(path, "STEPS", 0)
    assert_allclose(scale * certified(scale * A, y, 0.05 * norm(y)), expected, atol=1e-3)


@pytest.mark.parametrize("is_complex", [False, True])
def test_splitting_gives_soft_thresholding_from_a_start_that_has_drifted(is_complex):
    Q, b = np.linalg.qr(planted(is_complex, shape=(80, 80))[0])[0], np.linspace(-2, 3, 80)
    y, t = Q @ b, 2.0
    c, r = 0.5 * b.astype(Q.dtype), 0.4 * y
    start, aim = gradient.Start(c, r, Q.conj().T @ r, 0.5), (norm(b.clip(-1, 1)), 0.1, 1e-9)
    U = np.sqrt(1 + t) * np.eye(80)
    coef, residual, penalty, _ = gradient._split(Q, t, U, start, y - Q @ c - r, aim)
    assert penalty == pytest.approx(1, rel=1e-2)
    assert_allclose(coef, b - b.clip(-1, 1), atol=1e-2)
    assert_allclose(residual, Q @ b.clip(-1, 1), atol=1e-2)


def test_repeated_and_zero_columns_change_nothing():
    A, y = planted(True)
    coef = certified(np.hstack([0 * A, A, A, -A]), y, 1)
    assert not coef[:200].any()
    assert norm(coef, 1) == pytest.approx(norm(certified(A, y, 1), 1), rel=2e-6)


def test_an_infeasible_radius_is_refused():
    A, y = planted(False, 30, (80, 30))
    with pytest.raises(ValueError, match="is infeasible"):
        basis_pursuit(A[:, :20], y, 1)


def test_gradient_steps_that_go_astray_do_not_fill_the_working_set(monkeypatch):
    X, y = make_friedman1(10_000, n_features=12, noise=1.0, random_state=10)
    widths, descend = [], gradient._descend
    monkeypatch.setattr(
        gradient, "_descend", lambda B, *rest: widths.append(B.shape[1]) or descend(B, *rest)
    )
    RandomFeatureRegressor(sparsity=50, random_state=0).fit(X[:1000], y[:1000])
    assert 0 < max(widths) < 500
