import math
import tracemalloc

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.simulation import dense_draw, dense_errors, draw_errors, reduced_errors
from rfcore import one_step_risk
from rfcore.twolayer.settings import RULES, parameter_grid
from rfcore.twolayer.simulation.network import Network, Sample
from rfcore.twolayer.simulation.risk import _summary

SMALL = {"n": 6, "d": 14, "N": 20, "alpha": 0, "k_star": 3, "noise_variance": 0.5, "eta": 1}
SMALL["rule"] = "ngd"
LEVEL = 1e-4
Z = stats.norm.isf(LEVEL / 2)


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize(
    ("n", "d", "N"),
    [(5, 9, 14), (5, 9, 7), (5, 9, 5), (5, 9, 3), (5, 5, 9), (9, 5, 14), (9, 5, 3), (1, 1, 1)]
    + [(20, 35, 50)],
)
def test_each_draw_matches_the_dense_formulas(n, d, N, split):
    grid = parameter_grid(
        n=n, d=d, N=N, alpha=0, k_star=[1, d], noise_variance=[0, 0.5], eta=[0.3, 20], rule=RULES,
        lambda1=[0, 0.3], lambda2=[0.2, 0] if min(d, N) >= n else 0.2, split=split,
    )  # fmt: skip
    draw = dense_draw(grid, np.random.default_rng(0))
    expected = dense_errors(grid, *draw)
    np.testing.assert_allclose(reduced_errors(grid, *draw), expected, rtol=1e-7, atol=1e-14)


@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 12), st.booleans(), st.integers(0, 99))
def test_any_shape_spectrum_and_signal_match_the_dense_formulas(n, d, N, split, seed):
    rng = np.random.default_rng(seed)
    grid = parameter_grid(
        n=n, N=N, spectrum=rng.lognormal(size=d), signal=rng.normal(size=(2, d)), eta=2,
        noise_variance=0.3, rule=RULES, lambda1=0.1, lambda2=0.4, split=split,
    )  # fmt: skip
    draw = dense_draw(grid, rng)
    np.testing.assert_allclose(reduced_errors(grid, *draw), dense_errors(grid, *draw), rtol=1e-8)


@pytest.mark.parametrize("split", [False, True])
def test_infinite_width_matches_dense_weights_with_orthonormal_rows(split):
    settings = SMALL | {"rule": RULES, "lambda2": [0, 0.5], "split": split}
    grid = parameter_grid(**settings | {"N": math.inf})
    _, _, data, first = dense_draw(parameter_grid(**settings), np.random.default_rng(0))
    expected = dense_errors(grid, np.eye(14, 15), np.eye(15)[-1], data, first)
    sample = Sample(*data)
    errors = draw_errors(grid, Network.infinite(sample.rows), sample, Sample(*first))
    np.testing.assert_allclose(errors, expected, rtol=1e-9)


@pytest.mark.parametrize(
    "change",
    [
        {"alpha": 15},
        {"alpha": 15, "k_star": 12},
        {"eta": 1e200},
        {"N": 3, "lambda2": 1e-12},
        {"d": 4, "lambda2": 1e-12},
        {"d": 4, "lambda2": 1, "eta": 1e6},
    ],
    ids=str,
)
def test_ill_conditioned_draws_match_high_precision(change):
    grid = parameter_grid(**SMALL | change)
    draw = dense_draw(grid, np.random.default_rng(0))
    with mpmath.workdps(450):
        W0, a, X, noise, signal = map(mpmath.matrix, (*draw[:2], *draw[2], grid.signals[0]))
        noise *= mpmath.sqrt(0.5)
        spectrum = mpmath.diag(grid.spectrum.tolist())
        g = spectrum**-1 * X.T * (X * signal + noise - X * (W0 * a) / mpmath.sqrt(grid.N)) / grid.n
        W1 = W0 + grid.eta[0] * g * a.T
        features = X * W1
        H = W1 * features.T * (features * features.T + grid.lambda2[0] * mpmath.eye(grid.n)) ** -1
        parts = signal - H * (X * signal), H * noise
        expected = [float((v.T * spectrum * v)[0]) for v in (*parts, parts[0] - parts[1])]
    np.testing.assert_allclose(
        reduced_errors(grid, *draw)[0, :, 0], expected, rtol=1e-6, atol=1e-20
    )


@pytest.mark.parametrize(
    ("n", "d", "N", "lambda2", "split"),
    [(2, 6, 3, 0, False), (2, 4, 7, 0, True), (3, 5, 2, 0.1, False), (4, 2, 3, 0.1, True)],
)
def test_the_law_matches_dense_weights(n, d, N, lambda2, split):
    # So few neurons that one degree of freedom more or less shows.
    change = {"n": n, "d": d, "N": N, "lambda2": lambda2, "split": split, "k_star": 1}
    grid, rng = parameter_grid(**SMALL | change), np.random.default_rng(1)
    dense = np.array([dense_errors(grid, *dense_draw(grid, rng))[..., 0] for _ in range(800)])
    draws = one_step_risk(**SMALL | change, trials=800, seed=1, per_trial=True)
    ours = draws.loc[:, "bias":"lr_risk"].to_numpy().reshape(800, 3, 3)
    assert stats.ks_2samp(ours, dense).pvalue.min() > LEVEL
    assert stats.ks_2samp(ours[:, 0] / ours[:, 1], dense[:, 0] / dense[:, 1]).pvalue.min() > LEVEL


@pytest.mark.parametrize("N", [1, 2, 3, 6])
def test_drawn_weights_have_the_gaussian_moments(N):
    rng = np.random.default_rng(0)
    sample = Sample.draw(rng, 2, 4)
    networks = [Network.draw(rng, sample, N) for _ in range(2000)]
    moments = np.array(
        [[w.a @ w.a, *(w.W @ w.a) ** 2 * N, *(w.W[:2] ** 2).sum(axis=1)] for w in networks]
    )
    assert stats.ttest_1samp(moments, 1).pvalue.min() > LEVEL


def test_isotropic_ridgeless_risk():
    n, d, noise = 10, 25, 0.5
    change = {"n": n, "d": d, "N": math.inf, "alpha": -1, "eta": 0, "noise_variance": noise}
    row = one_step_risk(**SMALL | change, trials=1000).iloc[0]
    bias, variance = 1 - n / d, noise * n / (d - n - 1)
    for name, exact in ("bias", bias), ("variance", variance), ("risk", bias + variance):
        assert abs(row[name] - exact) < Z * row[f"{name}_se"] < 0.1 * exact
    assert row.bias_vs_rf == row.bias_vs_lr == 0


def test_steps_in_the_row_space_leave_plain_regression_unchanged():
    change = {"N": math.inf, "rule": ["gd", "wlr"], "eta": [1, 100]}
    table = one_step_risk(**SMALL | change, trials=5)
    assert table.bias_vs_lr.abs().max() < 1e-12


def test_a_row_does_not_depend_on_the_other_rows():
    lists = {"k_star": [1, 3], "eta": [1, 2], "rule": RULES, "lambda2": [1, 0]}
    table = one_step_risk(**SMALL | lists, trials=5)
    row = table.query("k_star == 3 and eta == 1 and rule == 'ngd' and lambda2 == 0")
    pd.testing.assert_frame_equal(row.reset_index(drop=True), one_step_risk(**SMALL, trials=5))


def test_calls_share_their_data_across_width_and_split():
    def linear(**change):
        return one_step_risk(**SMALL | change, trials=4, per_trial=True).lr_risk

    np.testing.assert_allclose(linear(seed=2), linear(seed=2, N=math.inf, split=True), rtol=1e-10)
    assert not np.allclose(linear(seed=2), linear(seed=3))


def test_the_paired_error_matches_the_spread_over_repetitions():
    rng = np.random.default_rng(0)
    baseline = rng.gamma(4, size=(200, 2000))
    errors = np.array([[baseline * rng.normal(1.5, 0.1, baseline.shape)], [baseline], [baseline]])
    grid = parameter_grid(**SMALL | {"eta": range(2000)})  # a point for each repetition
    table = _summary(grid, errors.repeat(3, axis=1))
    change, error = table.bias_vs_rf.to_numpy(), table.bias_vs_rf_se.to_numpy()
    assert change.mean() == pytest.approx(0.5, abs=Z * change.std() / math.sqrt(2000))
    assert error.mean() == pytest.approx(change.std(), rel=Z / math.sqrt(2 * 2000))


def test_a_large_dimension_and_width_need_no_square_matrix():
    d, n = 20_000, 10
    change = {"n": n, "d": d, "N": 10**12, "alpha": -1, "rule": RULES}
    tracemalloc.start()
    table = one_step_risk(**SMALL | change, trials=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 8 * n * d
    assert (stats.beta.sf(1 - table.bias, n / 2, (d - n) / 2) > LEVEL).all()
    assert (table.bias < 1).all()


def test_the_threshold_warns_and_has_no_bias_to_compare():
    with pytest.warns(RuntimeWarning, match="heavy-tailed"):
        table = one_step_risk(**SMALL | {"d": 6}, trials=5)
    assert table.bias[0] < 1e-20
    assert table[["bias_vs_rf", "bias_vs_lr"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"trials": 1}, "trials must be at least 2"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"alpha": 60}, "singular to working precision.*lambda2"),
        ({"noise_variance": 1e308}, "overflow.*noise_variance"),
    ],
)
def test_what_cannot_be_computed_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        one_step_risk(**SMALL | {"trials": 3} | change)


def test_the_paired_error_is_the_delta_method_on_the_sample_covariance():
    setting = {"n": 5, "d": 20, "N": 40, "alpha": 0, "k_star": 3, "noise_variance": 0.1}
    setting |= {"eta": 1, "rule": "ngd", "trials": 30}
    pair = one_step_risk(**setting, per_trial=True)[["bias", "lr_bias"]]
    top, bottom = pair.mean()
    slopes = np.array([1, -top / bottom]) / bottom
    variance = slopes @ np.cov(pair.T) @ slopes / len(pair)
    assert one_step_risk(**setting).bias_vs_lr_se.item() ** 2 == pytest.approx(variance, rel=1e-9)
