import joblib
import numpy as np
import pytest
from scipy import stats
from threadpoolctl import threadpool_info, threadpool_limits

from rfcore import run_trials
from rfcore.threads import one_blas_thread
from rfcore.trials import stream


def singular_value(rng):
    return np.linalg.norm(rng.normal(size=(150, 150)), 2)


def test_a_trial_gets_the_stream_of_its_seed_name_and_index():
    found = run_trials(singular_value, trials=9, seed=4, name="a")
    np.testing.assert_allclose(found, [singular_value(stream(4, "a", i)) for i in range(9)], 1e-13)


def test_streams_are_distinct_and_uniform():
    keys = [(seed, name, i) for seed in (0, 1, 2**70) for name in "ab" for i in range(100)]
    draws = [stream(*key).random() for key in keys]
    assert len(set(draws)) == len(keys)
    assert stats.kstest(draws, "uniform").pvalue > 1e-4


def test_workers_change_no_bit(monkeypatch):
    monkeypatch.delenv("RFCORE_JOBS", raising=False)
    alone = run_trials(singular_value, trials=11, seed=0, name="a")
    with joblib.parallel_config(n_jobs=2):
        assert run_trials(singular_value, trials=11, seed=0, name="a") == alone


def test_trials_use_one_blas_thread():
    (pools,) = run_trials(lambda rng: threadpool_info(), trials=1, seed=0, name="a")
    assert {pool["num_threads"] for pool in pools} == {1}


@pytest.mark.parametrize(
    "bad", [{"trials": 0}, {"trials": 10**15}, {"trials": 2.5}, {"seed": -1}, {"seed": None}]
)
def test_errors_name_the_argument(bad):
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        run_trials(singular_value, **{"trials": 1, "seed": 0, "name": "a"} | bad)


def test_the_thread_limit_ends_with_its_block():
    with threadpool_limits(2):
        before = threadpool_info()
        with one_blas_thread():
            assert {pool["num_threads"] for pool in threadpool_info()} == {1}
        assert threadpool_info() == before
