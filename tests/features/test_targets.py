import mpmath
import numpy as np
import pytest
from scipy.special import roots_hermitenorm

from rfcore.features import targets
from rfcore.features.maps import draw, fourier_features
from rfcore.features.solvers.regression import least_squares
from rfcore.features.targets import Bump, Linear, exact_risk, relative_risk

GAMMA, SIGMA = 0.8, 1.3
BUMP = Bump(2, 0.6, amplitude=-2, frequency=[0.3, -0.5], centre=[0.4, 1.0])


def gaussian_rule(scale):
    nodes, weights = roots_hermitenorm(150)
    points = scale * np.stack(np.meshgrid(nodes, nodes), axis=-1).reshape(-1, 2)
    return points, np.outer(weights, weights).ravel() / (2 * np.pi)


@pytest.mark.parametrize("f", [BUMP, Bump(2, SIGMA), Linear([1.0, -2.0])])
def test_closed_forms_match_quadrature(f, monkeypatch):
    monkeypatch.setattr(targets, "KERNEL_ROWS", 2)
    rng = np.random.default_rng(0)
    W, coef = SIGMA * rng.normal(size=(2, 7)), rng.normal(size=(7, 2)) @ [1, 1j]
    X, mass = gaussian_rule(GAMMA)
    A = np.exp(1j * X @ W)
    assert f.energy(GAMMA) == pytest.approx(mass @ abs(f(X)) ** 2)
    assert f.correlations(W, GAMMA) == pytest.approx((mass * f(X)) @ A.conj())
    assert exact_risk(f, W, coef, GAMMA) == pytest.approx(mass @ abs(f(X) - A @ coef) ** 2)


def test_coefficients_represent_the_bump_and_attain_its_norm():
    omega, mass = gaussian_rule(SIGMA)
    ratio, X = len(omega) * BUMP.coefficients(omega.T, SIGMA), np.array([[0.0, 0.0], [1.0, -0.5]])
    assert np.exp(1j * X @ omega.T) @ (mass * ratio) == pytest.approx(BUMP(X))
    peak = BUMP.frequency[:, None] / (1 - (BUMP.tau / SIGMA) ** 2)
    assert abs(ratio).max() <= BUMP.rho_norm(SIGMA)
    assert abs(BUMP.coefficients(peak, SIGMA)[0]) == pytest.approx(BUMP.rho_norm(SIGMA))


def test_the_edge_of_the_class():
    assert Bump(3, 1, amplitude=-2).rho_norm(1) == 2
    assert Bump(1, 1, frequency=[0.1]).rho_norm(1) == Bump(3, 1.1).rho_norm(1) == np.inf


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize(("d", "sigma"), [(1, 0.5), (2, 0.03), (2, 0.1), (3, 0.01), (4, 1e-3)])
def test_risk_survives_cancellation_against_mpmath(d, sigma, noise):
    rng, f = np.random.default_rng(0), Linear(np.ones(d))
    X, W = draw(rng, m=24, N=9 if d == 1 else 20, d=d, gamma=1, sigma=sigma)
    coef = least_squares(fourier_features(X, W), f(X) + noise * rng.normal(size=24)).coef
    with mpmath.workdps(60):
        terms = [(mpmath.mpc(c), mpmath.matrix(w)) for c, w in zip(coef, W.T.tolist(), strict=True)]
        risk = mpmath.mpf(d)
        for c, w in terms:
            risk += 2j * c.conjugate() * sum(w) * mpmath.exp(-(mpmath.norm(w) ** 2) / 2)
            risk += sum(
                c.conjugate() * b * mpmath.exp(-(mpmath.norm(w - v) ** 2) / 2) for b, v in terms
            )
    assert exact_risk(f, W, coef, 1) == pytest.approx(float(risk.real), rel=1e-3, abs=0)


@pytest.mark.parametrize(("d", "step"), [(30, 1e-6), (1, 1e-12)])
def test_an_unresolved_risk_raises(d, step):
    W = step * np.eye(d, 1) * [1, -1]
    with pytest.raises(FloatingPointError, match="lost to cancellation"):
        exact_risk(Linear(np.eye(d)[0]), W, np.array([1, -1]) / (2j * step), 1)


def test_the_relative_risk_is_one_for_zero_and_nan_where_unresolved():
    assert relative_risk(BUMP, np.ones((2, 1)), [0], GAMMA) == pytest.approx(1)
    assert np.isnan(relative_risk(Linear([1]), [[1e-12, -1e-12]], np.array([1, -1]) / 2e-12j, 1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Bump(2, 0), "tau must be above 0"),
        (lambda: Bump(2, 1, centre=[0]), "centre must have d = 2"),
        (lambda: BUMP([[1.0]]), "X must have d = 2"),
        (lambda: exact_risk(BUMP, [[1.0]], [1], 1), "W must have d = 2"),
        (lambda: exact_risk(BUMP, [[1.0], [1.0]], [1, 2], 1), "coef has 2 entries"),
        (lambda: exact_risk(np.sin, [[1.0]], [1], 1), "target must be"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
