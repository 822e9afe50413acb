import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfcore.features.maps import draw, fourier_features
from rfcore.features.solvers import widths as descent
from rfcore.features.solvers.regression import least_squares
from rfcore.features.solvers.widths import double_descent
from rfcore.features.spectra import condition_number

fields = st.sampled_from([(1, 0), (1, 1j)])
DAMAGE = {
    "none": lambda A, rng: A,
    "zero": lambda A, rng: 0 * A,
    "zero columns": lambda A, rng: A * (rng.random(A.shape[1]) > 0.2),
    "zero row": lambda A, rng: A * (np.arange(len(A)) > 0)[:, None],
    "repeated columns": lambda A, rng: A[:, np.sort(rng.integers(A.shape[1], size=A.shape[1]))],
    "low rank": lambda A, rng: A[:, :3] @ rng.normal(size=(A[:, :3].shape[1], A.shape[1])),
    "graded": lambda A, rng: A * 10 ** rng.uniform(-3, 3, A.shape[1]),
    "orthogonal": lambda A, rng: A * (np.arange(A.shape[1]) % len(A) == np.c_[: len(A)]),
    "huge": lambda A, rng: 1e120 * A,
    "tiny": lambda A, rng: 1e-120 * A,
}


def assert_matches_lstsq(A, y, A_test, y_test, widths, cutoff=None):
    table = double_descent(A, y, A_test, y_test, widths, cutoff=cutoff)
    assert table.width.tolist() == list(widths)
    for n, condition, risk, rank in table.to_numpy():
        coef, _, true_rank, s = np.linalg.lstsq(A[:, : int(n)], y, rcond=cutoff)
        assert rank == true_rank
        assert risk == pytest.approx(np.mean(abs(A_test[:, : int(n)] @ coef - y_test) ** 2), 1e-6)
        assert 1 / condition == pytest.approx(s[-1] / (s[0] or 1), rel=1e-8, abs=1e-15)


@pytest.mark.parametrize("damage", DAMAGE)
@settings(max_examples=8)
@given(st.integers(1, 20), st.integers(1, 70), fields, fields, st.sampled_from([None, 0.03]))
def test_sweep_matches_lstsq(damage, m, N, field_A, field_y, cutoff):
    rng = np.random.default_rng([m, N])
    A, y = rng.normal(size=(m, N, 2)) @ field_A, rng.normal(size=(m, 2)) @ field_y
    test = rng.normal(size=(4, N, 2)) @ field_y, rng.normal(size=4)
    widths = rng.integers(1, N + 1, size=N)
    A = DAMAGE[damage](A, rng)
    assert_matches_lstsq(A, y, *test, widths, cutoff)
    assert_matches_lstsq(A, y, *test, widths[:3], cutoff)  # too few to share a factorisation


@pytest.mark.parametrize("repeated", ["row", "column"])
def test_a_repeat_never_counts_towards_the_rank(repeated):
    rng = np.random.default_rng(0)
    for _ in range(300):
        m = rng.integers(2, 5)
        X, W = draw(rng, m=m + 3, N=9, d=3, gamma=1, sigma=1)
        if repeated == "row":
            X[1] = X[0]
        else:
            W[:, 1] = W[:, 0]
        (A, A_test), y = np.split(fourier_features(X, W), [m]), rng.normal(size=m)
        table = double_descent(A, y, A_test, np.zeros(3), range(2, 10))
        ranks = np.minimum(m - (repeated == "row"), table.width - (repeated == "column"))
        assert table["rank"].tolist() == ranks.tolist()
        assert [least_squares(A[:, :n], y).rank for n in table.width] == ranks.tolist()
        assert table.risk.max() < 1e15


@pytest.mark.parametrize("cutoff", [None, 0, 1e-15, 1e-13])
def test_ranks_agree_within_rounding_of_the_cutoff(cutoff):
    rng = np.random.default_rng(0)
    for gap in np.geomspace(1e-16, 1e-12, 150):
        A, y = rng.normal(size=(2, 8, 2)) @ [1, 1j], rng.normal(size=2)
        A[1] = A[0] + gap * A[1]
        ranks = [least_squares(A[:, :n], y, cutoff=cutoff).rank for n in range(1, 9)]
        assert double_descent(A, y, A, y, range(1, 9), cutoff=cutoff)["rank"].tolist() == ranks


def test_a_poor_lanczos_estimate_is_caught(monkeypatch):
    monkeypatch.setattr(descent, "LANCZOS_CHECKS", (2,))
    A = np.random.default_rng(0).normal(size=(20, 41))
    assert_matches_lstsq(A[:15, 1:], A[:15, 0], A[15:, 1:], A[15:, 0], range(1, 41))


def test_a_dense_sweep_shares_its_factorisations(monkeypatch):
    monkeypatch.delattr(descent, "least_squares")
    A = np.random.default_rng(0).normal(size=(70, 161))
    assert_matches_lstsq(A[:60, 1:], A[:60, 0], A[60:, 1:], A[60:, 0], range(1, 161))


@pytest.mark.parametrize("n", [11, 12, 13, 24])
def test_against_mpmath_near_condition_number_1e11(n):
    rng = np.random.default_rng(0)
    X, W = draw(rng, m=32, N=24, d=1, gamma=1, sigma=3.4)
    A, A_test = np.split(fourier_features(X, W), [12])
    y, y_test = X[:12, 0] + 0.1 * rng.normal(size=12), X[12:, 0]
    with mpmath.workdps(60):
        B, b = mpmath.matrix(A[:, :n].tolist()), mpmath.matrix(y.tolist())
        gram = B.H * B if n <= 12 else B * B.H
        exact = mpmath.lu_solve(gram, B.H * b) if n <= 12 else B.H * mpmath.lu_solve(gram, b)
        error = mpmath.matrix(A_test[:, :n].tolist()) * exact - mpmath.matrix(y_test.tolist())
        risk, spectrum = float(mpmath.norm(error) ** 2 / 20), mpmath.eigh(gram, eigvals_only=True)
        kappa = float(mpmath.sqrt(max(spectrum) / min(spectrum)))
    assert kappa > (1e11 if n == 12 else 1e7)
    exact = np.array(exact.tolist(), complex).ravel()
    assert np.linalg.norm(least_squares(A[:, :n], y).coef - exact) < 1e-3 * np.linalg.norm(exact)
    assert condition_number(A[:, :n]) == pytest.approx(kappa, rel=1e-3)
    for widths in range(1, 25), [n]:
        row = double_descent(A, y, A_test, y_test, widths).set_index("width").loc[n]
        assert [row.condition, row.risk] == pytest.approx([kappa, risk], rel=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"widths": []}, "widths is empty"),
        ({"widths": 2}, "widths must be a sequence"),
        ({"widths": [1.5]}, "widths must be an integer"),
        ({"widths": [3]}, "widths must be between 1 and 2"),
        ({"A_test": [[1]]}, "A_test has 1 columns"),
        ({"y_test": [1, 2]}, "y_test has 2 entries"),
        ({"cutoff": -1}, "cutoff must be at least 0"),
    ],
)
def test_bad_arguments_are_named(change, message):
    good = {"A": [[1, 2]], "y": [1], "A_test": [[1, 2]], "y_test": [1], "widths": [1]}
    with pytest.raises((TypeError, ValueError), match=message):
        double_descent(**good | change)


def test_lanczos_alone_finds_the_norms():
    F = np.random.default_rng(0).normal(size=(30, 50, 2)) @ [1, 1j]
    found = descent._lanczos(F[:, :20] @ F[:, :20].conj().T, F[:, 20:], np.arange(0, 31, 5))
    expected = [np.linalg.norm(F[:, :size], 2) ** 2 for size in range(20, 51, 5)]
    np.testing.assert_allclose(found, expected, rtol=1e-7)
