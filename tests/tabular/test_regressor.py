import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_friedman1
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from rfcore import RandomFeatureRegressor, basis_pursuit, batches
from rfcore.tabular import tuning
from rfcore.tabular.samples import Waves

X, y = make_friedman1(200, n_features=6, noise=1.0, random_state=0)
X_new, y_new = make_friedman1(2000, n_features=6, noise=1.0, random_state=1)


def fit(X=X, y=y, width=300, **options):
    return RandomFeatureRegressor(width, random_state=0, **options).fit(X, y)


def features(model, X):
    inputs = StandardScaler().fit_transform(X) / np.sqrt(X.shape[1]) / model.bandwidth_
    return np.sqrt(2 / model.width_) * np.cos(inputs @ model.waves_.weights + model.waves_.phases)


@pytest.mark.parametrize("options", [{}, {"width": 60, "sparsity": 20, "bandwidth": 2}])
def test_scikit_learns_checks(options):
    check_estimator(RandomFeatureRegressor(**options), on_skip=None)


def test_the_features_approximate_the_gaussian_kernel():
    A = Waves.draw(np.random.default_rng(0), 6, 40_000)(X[:20])
    np.testing.assert_allclose(A @ A.T, rbf_kernel(X[:20], gamma=0.5), atol=5 / 200)


@pytest.mark.parametrize("width", [40, 300])
def test_it_is_ridge_cv_on_its_features_in_batches_or_not(width, monkeypatch):
    monkeypatch.setattr(batches, "MEMORY_ENTRIES", 1300)
    model = fit(width=width)
    peer = RidgeCV(200 * tuning.RIDGES, fit_intercept=False).fit(features(model, X), y - y.mean())
    assert 200 * model.ridge_ == pytest.approx(peer.alpha_)
    np.testing.assert_allclose(model.predict(X), y.mean() + peer.predict(features(model, X)), 1e-6)


@pytest.mark.parametrize("width", [40, 300])
def test_with_nothing_to_choose_it_is_ridge_on_its_features(width, monkeypatch):
    monkeypatch.setattr(batches, "MEMORY_ENTRIES", 1300)
    model = fit(width=width, bandwidth=1, ridge=1e-4)
    peer = Ridge(200 * 1e-4, fit_intercept=False).fit(features(model, X), y - y.mean())
    np.testing.assert_allclose(model.coef_, peer.coef_)


def test_by_default_it_is_within_a_tenth_of_a_tuned_kernel_ridge():
    grid = {
        "kernelridge__alpha": np.logspace(-5, 0, 6),
        "kernelridge__gamma": np.logspace(-3, 0, 7),
    }
    peer = GridSearchCV(make_pipeline(StandardScaler(), KernelRidge(kernel="rbf")), grid)
    theirs = y.mean() + peer.fit(X, y - y.mean()).predict(X_new)
    ours = fit(width=None).predict(X_new)
    assert np.mean((ours - y_new) ** 2) < 1.1 * np.mean((theirs - y_new) ** 2)


def test_with_no_ridge_it_interpolates():
    np.testing.assert_allclose(fit(ridge=0, bandwidth=1).predict(X), y, rtol=1e-8)


def test_it_works_in_a_pipeline_on_a_data_frame_and_pickles():
    frame = pd.DataFrame(X, columns=list("abcdef")).assign(kind=["p", "q"] * 100)
    labels = y + 20 * (frame.kind == "p")
    encode = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["kind"]), remainder="passthrough"
    )
    pipeline = make_pipeline(encode, RandomFeatureRegressor(300, random_state=0))
    pipeline.set_output(transform="pandas").fit(frame[:150], labels[:150])
    assert pipeline.score(frame[150:], labels[150:]) > 0.9
    assert len(pipeline[-1].feature_names_in_) == 8
    again = pickle.loads(pickle.dumps(pipeline))
    np.testing.assert_array_equal(again.predict(frame), pipeline.predict(frame))


@pytest.mark.parametrize("options", [{}, {"sparsity": 15}])
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_units_of_y_only_scale_the_answer(scale, options):
    found, plain = fit(y=scale * y, **options), fit(**options)
    np.testing.assert_allclose(found.predict(X_new), scale * plain.predict(X_new), rtol=1e-4)


def test_copies_constant_columns_and_units_change_nothing():
    def disguised(X):
        return np.c_[X * np.logspace(-9, 9, 6), np.full(len(X), 0.1)]

    found = fit(disguised(np.tile(X, (3, 1))), np.tile(y, 3))
    np.testing.assert_allclose(found.predict(disguised(X_new)), fit().predict(X_new), rtol=1e-6)


@pytest.mark.parametrize("jitter", [0, 1e-9, 1e-4])
def test_copies_of_some_rows_do_not_lure_it_into_fitting_noise(jitter):
    rng = np.random.default_rng(0)
    noise, rows = rng.normal(size=200), np.r_[:200, :150, :100]
    copies = X[rows] + jitter * rng.normal(size=(450, 6))
    assert np.mean(fit(copies, noise[rows]).predict(X_new) ** 2) < 0.1


def test_repeated_measurements_at_few_inputs_are_learned():
    levels = np.arange(200)[:, None] % 4
    truth = np.array([0, 10, -5, 3])
    model = fit(levels, truth[levels[:, 0]] + np.random.default_rng(0).normal(size=200))
    np.testing.assert_allclose(model.predict(levels[:4]), truth, atol=4 / 50**0.5)


def test_a_wild_entry_does_not_flatten_its_column():
    wild = X.copy()
    wild[0, 3] = 1e12  # the column that matters most
    assert fit(wild).score(X_new, y_new) > fit().score(X_new, y_new) - 0.1


@pytest.mark.parametrize("options", [{}, {"sparsity": 5}])
def test_with_nothing_to_learn_it_predicts_the_mean(options):
    np.testing.assert_allclose(fit(y=np.full(200, 7.0), **options).predict(X_new), 7)
    np.testing.assert_allclose(fit(np.ones((200, 6)), **options).predict(X_new), y.mean())


def test_the_sparse_model_is_basis_pursuit_pruned_at_a_feasible_radius():
    model = fit(sparsity=25)
    full = basis_pursuit(features(model, X), y - y.mean(), model.radius_ * np.sqrt(200)).coef
    expected = np.where(abs(full) >= np.sort(abs(full))[-25], full, 0)
    np.testing.assert_allclose(model.coef_, expected, atol=1e-3 * abs(full).max())
    assert 15 <= np.count_nonzero(model.coef_) <= 25
    assert model.score(X_new, y_new) > 0.7
    given = fit(sparsity=25, radius=model.radius_, bandwidth=model.bandwidth_)
    np.testing.assert_allclose(given.predict(X), y.mean() + features(model, X) @ expected, 1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": 0}, "width must be at least 1"),
        ({"width": 10**7}, "width 10000000 is too large for 200 rows"),
        ({"ridge": -1}, "ridge must be at least 0"),
        ({"bandwidth": 0}, "bandwidth must be at least"),
        ({"sparsity": 301}, "sparsity must be between 1 and 300"),
        ({"radius": 1}, "needs sparsity"),
        ({"width": 10, "sparsity": 5, "radius": 0.01}, "radius 0.01 is out of reach"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        fit(**options)


def test_scikit_learn_loads_only_with_the_estimator():
    code = "import sys, rfcore; rfcore.risk_surface; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
