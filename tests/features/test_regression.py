import pickle

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rfcore import condition_number
from rfcore.features.solvers.regression import least_squares

sizes, fields = st.integers(1, 12), st.sampled_from([(1, 0), (1, 1j)])


@given(sizes, sizes, fields, fields, st.sampled_from([1e-3, 1.0]))
def test_fits_match_the_literal_formulas(m, N, field_A, field_y, ridge):
    rng = np.random.default_rng([m, N])
    A, y = rng.normal(size=(m, N, 2)) @ field_A, rng.normal(size=(m, 2)) @ field_y
    H = A.conj().T
    plain = np.linalg.solve(H @ A, H @ y) if m >= N else H @ np.linalg.solve(A @ H, y)
    fit = least_squares(A, y)
    np.testing.assert_allclose(fit.coef, plain, rtol=1e-7)
    assert (fit.rank, fit.condition) == (min(m, N), pytest.approx(np.linalg.cond(A)))
    shrunk = np.linalg.solve(H @ A / m + ridge * np.eye(N), H @ y / m)
    np.testing.assert_allclose(least_squares(A, y, ridge).coef, shrunk, rtol=1e-7)


@pytest.mark.parametrize("shape", [(9, 5), (5, 5), (5, 9)])
@pytest.mark.parametrize("ridge", [1e-24, 1e-10, 1, 1e30])
def test_any_ridge_on_an_ill_conditioned_matrix_matches_mpmath(shape, ridge):
    rng = np.random.default_rng(0)
    U, _, Vh = np.linalg.svd(rng.normal(size=(*shape, 2)) @ [1, 1j], full_matrices=False)
    A, y = U * np.geomspace(1, 1e-8, 5) @ Vh, rng.normal(size=shape[0])
    with mpmath.workdps(80):
        B = mpmath.matrix(A.tolist())
        normal = B.H * B + mpmath.mpf(ridge) * shape[0] * mpmath.eye(shape[1])
        exact = np.ravel(mpmath.lu_solve(normal, B.H * mpmath.matrix(y)).tolist()).astype(complex)
    fit = least_squares(A, y, ridge)
    tolerance = 1e-14 if ridge >= 1 else 1e-7
    assert np.linalg.norm(fit.coef - exact) < tolerance * np.linalg.norm(exact)
    assert (fit.rank, fit.condition) == (5, pytest.approx(1e8, rel=1e-6))


@pytest.mark.parametrize("ridge", [0, 1e-300])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize(("cutoff", "rank"), [(0, 3), (None, 2), (1e-4, 1)])
def test_the_cutoff_is_relative(ridge, scale, cutoff, rank):
    A = scale * np.diag([1, 1e-8, 1e-20])
    fit = least_squares(A, A.diagonal(), ridge, cutoff=cutoff)
    assert (fit.rank, fit.coef) == (rank, pytest.approx(1.0 * (np.arange(3) < rank)))


@pytest.mark.parametrize(
    ("A", "y", "ridge", "coef"),
    [
        ([[1e300, 1e300], [0, 1e290]], [1e300, 1e300], 0, [1 - 1e10, 1e10]),
        ([[1e-300]], [1e-300], 1e-300, [1e-300]),
    ],
)
def test_extreme_scales_keep_their_digits(A, y, ridge, coef):
    np.testing.assert_allclose(least_squares(A, y, ridge).coef, coef, rtol=1e-5)


@pytest.mark.parametrize("ridge", [0, 1])
def test_a_row_of_zeros_makes_the_condition_number_infinite(ridge):
    A = np.random.default_rng(0).normal(size=(6, 12)) * np.arange(6)[:, None]
    assert least_squares(A, np.ones(6), ridge).condition == condition_number(A) == np.inf


def test_a_large_fit_keeps_no_matrix():
    A = np.random.default_rng(0).normal(size=(300, 200))
    fit = pickle.loads(packed := pickle.dumps(least_squares(A, A[:, 0])))
    assert len(packed) < A.nbytes / 100
    assert fit.condition == pytest.approx(np.linalg.cond(A))


@pytest.mark.parametrize("ridge", [0, 1e-30])
def test_repeated_columns_share_their_weight(ridge):
    column = np.random.default_rng(0).normal(size=50)
    fit = least_squares(np.tile(column[:, None], 4), column, ridge)
    assert (fit.rank, fit.coef) == (1, pytest.approx([0.25] * 4))
    assert least_squares(np.zeros((2, 3)), [1, 2], ridge).coef.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [1, 2]}, "y has 2 entries"),
        ({"y": [np.nan]}, "y contains NaN"),
        ({"ridge": -1}, "ridge must be at least 0"),
        ({"cutoff": 1}, "cutoff is relative"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        least_squares(**{"A": [[1]], "y": [1]} | change)
