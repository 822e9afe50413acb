import inspect
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.one_step import FACTOR, compare, extreme_setting, ordinary_setting, predict_rows
from rfcore import one_step_risk, predict_one_step_risk, ridge_equivalent
from rfcore.twolayer import power_law

ERRORS = ["bias", "variance", "risk"]
RULES = ["gd", "ngd", "wlr"]
PAPER = {"n": 100, "d": 200, "N": 1000, "alpha": -0.5, "k_star": 100, "noise_variance": 0.01}


def predict(**change):
    return predict_one_step_risk(**PAPER | {"eta": 1, "rule": RULES} | change)


def test_takes_the_arguments_of_the_simulation():
    simulated = dict(inspect.signature(one_step_risk).parameters)
    for name in "trials", "seed", "per_trial":
        simulated.pop(name, None)
    assert dict(inspect.signature(predict_one_step_risk).parameters) == simulated


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"split": True, "N": math.inf},
        {"N": 20, "lambda2": [1e-3, 2], "lambda1": [0, 3]},
        {"N": 60, "lambda2": [0, 2], "lambda1": 1, "split": True},
        {"d": 20, "lambda2": 3, "lambda1": 1},
        {"k_star": None, "signal": np.cos(np.arange(80)), "lambda2": 2},
    ],
    ids=["unsplit", "split", "N below n", "N below d", "d below n", "dense signal"],
)
def test_agrees_with_simulation(change):
    setting = {"n": 40, "d": 80, "N": 200, "alpha": -0.5, "k_star": [2, 15], "rule": RULES}
    setting |= {"noise_variance": 0.3, "eta": [0, 0.5, 10]} | change
    predicted, measured = predict_one_step_risk(**setting), one_step_risk(**setting, trials=400)
    assert [c for c in measured if not c.endswith("_se")] == list(predicted)
    assert predicted.loc[:, :"eta"].equals(measured.loc[:, :"eta"])
    for name in [*ERRORS, "bias_vs_rf", "bias_vs_lr"]:
        allowed = 0.03 * (measured[name] + (name not in ERRORS)) + 4 * measured[f"{name}_se"]
        assert ((predicted[name] - measured[name]).abs() <= allowed).all(), name


def test_weight_that_adapts_to_each_draw_is_followed_at_fast_decay():
    setting = PAPER | {"alpha": 1, "k_star": 1, "noise_variance": 1, "eta": 10, "rule": "gd"}
    predicted, measured = predict_one_step_risk(**setting), one_step_risk(**setting, trials=400)
    assert predicted.bias[0] == pytest.approx(measured.bias[0], abs=4 * measured.bias_se[0])


@pytest.mark.parametrize("d", [115, 400])
def test_isotropic_minimum_norm_risk_is_exact(d):
    row = predict(d=d, N=math.inf, alpha=-1, eta=0, noise_variance=2).iloc[0]
    assert (row.bias, row.variance) == pytest.approx((1 - 100 / d, 2 * 100 / (d - 101)))


@pytest.mark.parametrize("N", [115, 150, 1000])
def test_isotropic_random_feature_bias_is_exact(N):
    assert predict(N=N, alpha=-1, eta=0).bias[0] == pytest.approx(0.5 + 100 * 0.5 / (N - 101))


def test_few_dimensions_give_the_moments_of_an_inverse_wishart_matrix():
    n, d, ridge = 100, 40, 1e-7
    row = predict(d=d, N=math.inf, alpha=-1, k_star=1, eta=0, lambda2=ridge).iloc[0]
    second_moment = (n - 1) / ((n - d) * (n - d - 1) * (n - d - 3))
    assert row.bias / ridge**2 == pytest.approx(second_moment, rel=2e-3)  # terms in 1 / n^2
    assert row.variance == pytest.approx(0.01 * d / (n - d - 1))


def test_price_of_width_in_few_dimensions_has_the_same_moments():
    # The bias is ridge^2 |(X'X)^-1 (WW')^-1 a|^2, whitened, with two independent Wishart matrices.
    n, d, N, ridge = 40, 20, 2000, 1e-9
    spectrum = np.arange(1.0, d + 1) ** -3
    inputs = (n - 1) / ((n - d) * (n - d - 1) * (n - d - 3))
    weights = N**2 / ((N - d) * (N - d - 1) * (N - d - 3)) * (N - d - 1 + np.sum(1 / spectrum))
    row = predict(n=n, d=d, N=N, alpha=2, k_star=1, eta=0, lambda2=ridge).iloc[0]
    assert row.bias / ridge**2 == pytest.approx(inputs * weights, rel=0.02)  # terms in 1 / n^2


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize(("d", "N"), [(120, 1000), (200, math.inf), (1000, 1000)])
@pytest.mark.parametrize("alpha", [-0.75, 1])
def test_answers_over_the_range_of_the_papers_figures(alpha, d, N, split):
    axes = {"k_star": [1, min(d, 200)], "noise_variance": [0, 1], "eta": [0.03, 1, 100]}
    assert (predict(alpha=alpha, d=d, N=N, split=split, **axes).bias > 0).all()


def test_steps_in_the_row_space_change_nothing_at_infinite_width():
    table = predict(N=math.inf, rule=["gd", "wlr"], eta=[0.1, 1e3], lambda1=[0, 5])
    np.testing.assert_allclose(table.bias_vs_lr, 0, atol=1e-10)


def test_no_noise_means_no_variance():
    table = predict(noise_variance=0, k_star=[1, 100], lambda2=[0, 1], eta=[0, 1, 100])
    assert (table.variance == 0).all()
    np.testing.assert_allclose(table.risk, table.bias)


def test_no_signal_has_no_bias_and_no_ratio():
    table = predict(k_star=None, signal=np.zeros(200))
    assert (table.bias == 0).all() and table.bias_vs_rf.isna().all()
    np.testing.assert_allclose(table.risk, table.variance)


@given(st.floats(-6, 6), st.booleans())
def test_units_of_the_inputs_do_not_matter(exponent, split):
    def table(unit):
        return predict_one_step_risk(
            n=30, spectrum=unit**2 / np.arange(1, 81), signal=np.ones(80) / unit, N=math.inf,
            noise_variance=0.5, eta=unit, rule=["ngd", "wlr"], lambda1=unit**2 / 10,
            lambda2=unit**2 / 5, split=split,
        )[ERRORS]  # fmt: skip

    np.testing.assert_allclose(table(10**exponent), table(1.0), rtol=1e-9)


def gapped(strong, weak, **change):
    """A flat spectrum with a gap, and the signal on a strong direction."""
    spectrum, signal = [1] * strong + [1e-6] * weak, np.eye(strong + weak)[0]
    setting = {"d": None, "alpha": None, "k_star": None, "spectrum": spectrum, "signal": signal}
    return setting | {"noise_variance": 0.1, "rule": "gd"} | change


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"d": 102}, "lambda2 = 0, n = 100 is too close to the number of directions"),
        ({"N": 100}, "lambda2 = 0, n = 100 is too close to N = 100"),
        ({"d": 100, "lambda2": 5}, "lambda1 = 0, n = 100 is too close"),
        ({"d": 50, "N": 50, "k_star": 1, "lambda2": 1e-4}, "N = 50 is too close"),
        (gapped(100, 50, N=150), "n = 100 is too close to the number of directions"),
        (gapped(30, 50, n=30, N=math.inf), "n = 30 is too close to the number of directions"),
        (gapped(97, 50), "n = 100 is too close to the number of directions"),
        (gapped(40, 100, N=40, lambda2=1e-3), "N = 40 is too close to the number of directions"),
        ({"n": 5}, "n and N must be at least 10"),
        ({"alpha": 3, "k_star": 1, "eta": [0, 30], "rule": "gd"}, "1 of 2 rows.* eta = 30"),
        ({"alpha": 0, "eta": 30, "lambda2": 1000}, "too few directions"),
        ({"noise_variance": 1e300}, "noise is beyond"),
        ({"lambda2": 1e-320}, "a ridge is beyond"),
    ],
)
def test_refuses_where_it_cannot_be_trusted_and_names_the_simulation(change, message):
    with pytest.raises(ValueError, match=f"{message}.*one_step_risk"):
        predict(**change)


@pytest.mark.parametrize(
    "change",
    [
        gapped(20, 50, N=math.inf),
        gapped(45, 50, N=60),
        {"d": 10, "N": 22, "lambda2": 1e-6},
        {"d": 10, "N": math.inf, "lambda2": 0.01, "rule": "wlr", "noise_variance": 0, "eta": 1e3},
        {"eta": 1e200},
        {"N": 30, "lambda2": 3},
    ],
    ids=["gap below n", "gap above n", "N near d", "direction equals signal", "huge step", "N = n"],
)
def test_answers_near_the_hard_cases(change):
    setting = PAPER | {"n": 30, "d": 60, "k_star": 1, "eta": 1, "rule": "ngd"} | change
    predicted, measured = predict_one_step_risk(**setting), one_step_risk(**setting, trials=600)
    np.testing.assert_allclose(predicted[ERRORS], measured[ERRORS], rtol=0.3)


def test_random_extreme_settings_are_near_the_simulation_or_refused():
    worst = np.concatenate([compare(extreme_setting(seed), seed).max(axis=1) for seed in range(12)])
    assert np.nanmax(worst) <= FACTOR
    assert np.isfinite(worst).mean() > 0.5


@pytest.mark.parametrize(
    ("seed", "row"),
    [(11064, 4), (11217, 5), (12742, 25), (13861, 29), (20052, 29), (20863, 10), (21374, 7)],
)
def test_rows_that_the_formula_misses_twofold_are_refused(seed, row):
    assert predict_rows(extreme_setting(seed)).loc[row].isna().all()


@pytest.mark.parametrize("seed", range(10))
def test_random_ordinary_settings_are_answered(seed):
    assert (predict_rows(ordinary_setting(seed))[ERRORS] > 0).all(axis=None)


@pytest.mark.parametrize("function", [predict_one_step_risk, one_step_risk])
@pytest.mark.parametrize("name", ["n", "d", "N"])
def test_a_size_beyond_floats_is_named(function, name):
    with pytest.raises(ValueError, match=f"{name} must be between"):
        function(**PAPER | {"eta": 1, "rule": "gd", "lambda2": 1, name: 10**400})


def test_a_huge_width_is_as_good_as_an_infinite_one():
    huge, infinite = (predict(N=N, lambda2=1)[ERRORS] for N in (10**100, math.inf))
    np.testing.assert_allclose(huge, infinite, rtol=1e-9)


def test_a_huge_sample_gives_the_classical_variance():
    table = predict(n=10**15, lambda2=1, lambda1=1)
    np.testing.assert_allclose(table.variance, 0.01 * 200 / 10**15, rtol=1e-6)


@pytest.mark.parametrize("rule", ["gd", "ngd"])
def test_split_data_give_the_closed_form_up_to_terms_in_one_over_n(rule):
    n, k_star, noise, eta, lambda1 = 2000, 500, 0.5, 0.7, 0.05
    spectrum = power_law(4000, -0.5)
    gain = spectrum if rule == "gd" else spectrum / (spectrum + lambda1)
    shifted = spectrum + ridge_equivalent(spectrum, n).kappa
    m, ell, s = gain[k_star - 1], shifted[k_star - 1], (1 + noise) / n
    b = eta**2 * m / ell / (1 + eta**2 * (m**2 / ell + s * np.sum(gain**2 / shifted)))
    factor = (1 - b * m) ** 2 + (b * ell) ** 2 * s * np.sum((gain / shifted) ** 2)

    model = {"n": n, "N": math.inf, "spectrum": spectrum, "k_star": k_star, "split": True}
    found = predict_one_step_risk(
        **model, noise_variance=noise, eta=eta, rule=rule, lambda1=lambda1
    )
    assert 1 + found.bias_vs_rf.item() == pytest.approx(factor, rel=3 / n)


@pytest.mark.parametrize("N", [32, 50])
def test_a_width_near_the_dimension_has_the_moments_of_an_inverse_wishart_matrix(N):
    # With so many samples X'X = n I, and the bias is (ridge / n)^2 |(WW')^-1 a|^2.
    n, d, ridge = 10**7, 20, 1e-3
    second_moment = N**2 * (N - 1) / ((N - d) * (N - d - 1) * (N - d - 3))
    row = predict(n=n, d=d, N=N, alpha=-1, k_star=1, eta=0, lambda2=ridge).iloc[0]
    # The prediction is right to first order in 1 / (N - d).
    assert row.bias * (n / ridge) ** 2 == pytest.approx(second_moment, rel=4 / (N - d) ** 2)


@pytest.mark.parametrize(
    "change",
    [
        {"d": 3, "N": 400, "k_star": 3, "rule": "wlr", "eta": 100},
        {"d": 10, "N": 400, "k_star": 1, "rule": "ngd", "eta": 100},
        {"d": 10, "N": 25, "k_star": 3, "rule": "wlr", "eta": 3},
    ],
    ids=["jitter and adaptation", "drift", "width"],
)
def test_each_correction_is_right_where_it_is_a_large_part_of_the_bias(change):
    setting = {"n": 100, "alpha": 1, "noise_variance": 0, "lambda2": 0.1, "split": True} | change
    predicted, measured = predict_one_step_risk(**setting), one_step_risk(**setting, trials=1000)
    allowed = 0.03 * measured.bias[0] + 4 * measured.bias_se[0]
    assert predicted.bias[0] == pytest.approx(measured.bias[0], abs=allowed)
