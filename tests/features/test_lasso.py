"""The lasso's steps against dense formulas. A certificate would hide a step that is merely poor."""

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose

from rfcore.features.solvers.lasso import path, ridge
from rfcore.features.solvers.lasso.model import Model
from rfcore.features.solvers.lasso.penalty import PATIENCE, Limits, Penalty

RNG = np.random.default_rng(0)
B, Y = RNG.normal(size=(9, 4, 2)) @ [1, 1j], RNG.normal(size=(9, 2)) @ [1, 1j]
WEIGHTS = np.array([0.5, 0.2, 0.1, 0.3])


def dense(weights, B=B, y=Y):
    residual = np.linalg.solve(np.eye(len(B)) + B * weights @ B.conj().T, y)
    correlations = B.conj().T @ residual
    return ridge.Ridge(weights, weights * correlations, residual, correlations)


def phi(weights, penalty):
    return np.vdot(Y, dense(weights).residual).real + penalty**2 * weights.sum()


def assert_same(found, expected):
    assert_allclose(np.concatenate(found), np.concatenate(expected), atol=1e-9)


@pytest.mark.parametrize("scale", [0, 1, 1e8])
def test_the_factor_is_a_root_of_m(scale):
    U = np.triu(ridge.factorise(B, scale * WEIGHTS))
    M = np.eye(9) + B * scale * WEIGHTS @ B.conj().T
    assert_allclose(U.conj().T @ U, M, atol=1e-13 * norm(M))


def test_reweighing_gives_the_new_regression_and_makes_up_for_drift():
    drift, weights = 0.01 * Y[::-1], np.array([0, 2, 0.1, 1])
    found, _ = dense(WEIGHTS, y=Y - drift).reweigh(B, weights, drift)
    assert_same(found, dense(weights))


def test_descent_is_that_of_phi():
    trials = WEIGHTS * np.random.default_rng(1).lognormal(size=(40, 4))
    falls = [phi(weights, 0.6) < phi(WEIGHTS, 0.6) for weights in trials]
    assert [dense(weights).improves_on(dense(WEIGHTS), 0.6) for weights in trials] == falls
    assert 0 < sum(falls) < 40


@pytest.mark.parametrize("few_columns", [0, 4])
def test_one_bold_step_solves_the_lasso_on_orthogonal_columns(monkeypatch, few_columns):
    monkeypatch.setattr(f"{Model.__module__}.FEW_COLUMNS", few_columns)
    Q, b = np.fft.fft(np.eye(4), norm="ortho"), np.array([3j, -2, 0.5, 1 + 1j])
    start = dense(WEIGHTS, Q, Q @ b)
    model = Model(Q, ridge.factorise(Q, WEIGHTS), start)
    weights, goal = model.bold_step(Limits(0.1, 1, 10), room=norm(np.minimum(abs(b), 0.8)) ** 2)
    assert goal == pytest.approx(0.8, rel=0.1)  # a column that leaves is modelled roughly
    assert_allclose(weights, np.maximum(abs(b) / goal - 1, 0))  # soft thresholding


def test_the_cautious_steps_are_fractions_of_newtons():
    at = dense(WEIGHTS)
    g, penalty = at.correlations, 0.9 * abs(at.correlations).min()
    inner = B.conj().T @ np.linalg.solve(np.eye(9) + B * WEIGHTS @ B.conj().T, B)
    hessian = 2 * (g.conj()[:, None] * inner * g).real
    newton = np.linalg.solve(hessian, abs(g) ** 2 - penalty**2)
    first, second, *_ = Model(B, ridge.factorise(B, WEIGHTS), at).cautious_steps(penalty)
    assert_allclose([first, second], [WEIGHTS + newton, WEIGHTS + 0.4 * newton])


@pytest.mark.parametrize("rough", [False, True])
def test_a_step_in_the_span_of_the_columns_is_the_same_step(rough):
    drift = 0.01 * Y[::-1]
    old = dense(WEIGHTS, y=Y - drift)._replace(weights=(1.1 if rough else 1) * WEIGHTS)
    arguments = old, drift, Limits(1e-3, 0.5, 10), 1.02 * norm(old.residual) ** 2
    plain, goal, _ = path._step(B, *arguments, None if rough else ridge.factorise(B, WEIGHTS))
    rotated, rotated_goal, _ = path._step_in_span(B.copy(), *arguments, rough)
    assert 1e-3 < goal < 10 and rotated_goal == pytest.approx(goal)
    assert_same(rotated, plain)
    assert_same(plain, dense(plain.weights))


@pytest.mark.parametrize("root", [0.02, 0.49999, 0.50001, 0.9])
def test_a_penalty_out_of_patience_closes_in_on_the_root_and_never_loses_it(root):
    penalty = Penalty(value=0.5, settling=PATIENCE + 1)
    for turn in range(20):  # each lasso is solved, and its residual is in proportion to the penalty
        limits = penalty.limits(np.array([penalty.value]), np.ones(1), penalty.value / root - 1)
        assert penalty.low < root < penalty.high
        assert penalty.low < limits.floor <= limits.likely <= limits.ceiling < penalty.high
        guess = root * (1 + (-0.5) ** turn)
        penalty.goal = penalty.value = np.clip(guess, limits.floor, limits.ceiling)
    assert penalty.value == pytest.approx(root, rel=1e-3)


@pytest.mark.parametrize("moduli", [[0.5, 0.6], [0.4, 0.5]])
def test_a_penalty_out_of_patience_waits_until_the_lasso_is_solved(moduli):
    penalty = Penalty(value=0.5, settling=PATIENCE + 1)
    assert penalty.limits(np.array(moduli), np.array([1, 0]), overshoot=1) == (0.5, 0.5, 0.5)


@pytest.mark.parametrize(
    ("modulus", "overshoot", "gives_up"), [(1, 0, True), (1.1, 0, False), (1, -0.1, False)]
)
def test_only_steps_next_to_the_optimum_exhaust_the_search(modulus, overshoot, gives_up):
    penalty = Penalty()
    for _ in range(PATIENCE + 1):
        assert not penalty.exhausted
        penalty.limits(np.array([modulus], float), np.ones(1), overshoot)
    assert penalty.exhausted == gives_up
