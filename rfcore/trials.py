"""Seeded Monte Carlo trials, in one process, on several cores or on a dask cluster."""

import contextlib
import functools
import hashlib
import inspect
import itertools
import math
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import joblib
import numpy as np

from rfcore.arguments import integer
from rfcore.overflow import require_room
from rfcore.threads import one_blas_thread

Result = TypeVar("Result")

BATCHES_PER_WORKER = 4  # enough to even out slow trials, few enough to pickle the trial rarely
GROUP = 50  # trials that are finished at once: enough to share NumPy's overhead, in little memory


def stream(seed: int, name: str, index: int = 0) -> np.random.Generator:
    """Return the random stream of trial ``index`` of the experiment called ``name``."""
    digest = int.from_bytes(hashlib.sha256(name.encode()).digest()[:16])
    key = np.random.SeedSequence(integer("seed", seed, 0, math.inf), spawn_key=(digest, index))
    return np.random.default_rng(key)


def run_trials(
    trial: Callable[[np.random.Generator], Result],
    *,
    trials: int,
    seed: int,
    name: str,
    threads: bool = False,
) -> list[Result]:
    """Call ``trial(rng)`` once for each of ``trials`` independent streams, and list the results.

    A stream depends on ``seed``, ``name`` and the trial's index alone, and every trial runs on one
    BLAS thread, so the results do not depend on where they are computed. That is the cluster at
    ``RFCORE_SCHEDULER`` if that environment variable is set, else ``RFCORE_JOBS`` processes, else
    whatever :func:`joblib.parallel_config` says, which by default is this process.
    With ``threads``, for trials that spend their time in BLAS, they never leave this process.

    >>> few = run_trials(lambda rng: rng.normal(), trials=2, seed=0, name="demo")
    >>> few == run_trials(lambda rng: rng.normal(), trials=5, seed=0, name="demo")[:2]
    True
    """
    return run_in_groups(trial, list, trials=trials, seed=seed, name=name, threads=threads)


def run_in_groups(
    trial: Callable[[np.random.Generator], Any],
    finish: Callable[[list[Any]], Iterable[Result]],
    *,
    trials: int,
    seed: int,
    name: str,
    threads: bool = False,
) -> list[Result]:
    """Do :func:`run_trials`, with a last stage that is vectorised over trials.

    ``finish`` takes what a few trials returned, and gives a result for each of them.
    """
    trials, seed = integer("trials", trials, 1, sys.maxsize), integer("seed", seed, 0, math.inf)
    require_room("trials", trials)
    beside = os.environ.get("RFCORE_BESIDE")
    if beside and os.environ.get("RFCORE_SCHEDULER") and not threads:
        trial = functools.partial(_call_packed, _pack(trial, Path(beside)))
    with _threads() if threads else _workers():
        count = min(trials, BATCHES_PER_WORKER * max(1, joblib.effective_n_jobs(None)))
        batches = joblib.Parallel(batch_size=1)(
            joblib.delayed(_run_batch)(trial, finish, seed, name, range(start, stop))
            for start, stop in itertools.pairwise(trials * i // count for i in range(count + 1))
        )
    return [result for batch in batches for result in batch]


def _run_batch(
    trial: Callable[[np.random.Generator], Any],
    finish: Callable[[list[Any]], Iterable[Result]],
    seed: int,
    name: str,
    indices: range,
) -> list[Result]:
    results: list[Result] = []
    with one_blas_thread():
        for start in range(0, len(indices), GROUP):
            group = indices[start : start + GROUP]
            results.extend(finish([trial(stream(seed, name, index)) for index in group]))
    return results


def _pack(trial: Callable[[np.random.Generator], Any], folder: Path) -> bytes:
    """Pickle a trial together with the modules beside its notebook, which a cluster lacks."""
    import cloudpickle

    for name, module in list(sys.modules.items()):
        file = Path(vars(module).get("__file__") or "") if inspect.ismodule(module) else None
        if name != "rfcore" and file in (folder / f"{name}.py", folder / name / "__init__.py"):
            cloudpickle.register_pickle_by_value(module)
    return cloudpickle.dumps(trial)


def _call_packed(packed: bytes, rng: np.random.Generator) -> Any:
    return _unpack(packed)(rng)


_unpack = functools.lru_cache(maxsize=1)(pickle.loads)


@contextlib.contextmanager
def _threads() -> Iterator[None]:
    """Threads share BLAS's setting, so it is fixed before any of them starts."""
    jobs = int(os.environ.get("RFCORE_JOBS") or 1)
    with one_blas_thread(), joblib.parallel_config("threading", n_jobs=jobs):
        yield


def _workers() -> contextlib.AbstractContextManager[object]:
    if address := os.environ.get("RFCORE_SCHEDULER"):
        return joblib.parallel_config(backend="dask", client=_client(address), n_jobs=-1)
    if jobs := os.environ.get("RFCORE_JOBS"):
        return joblib.parallel_config(
            "loky", n_jobs=int(jobs), initializer=_end_with, initargs=(os.getpid(),)
        )
    return contextlib.nullcontext()


def _end_with(parent: int) -> None:
    """Make a worker exit when its parent is killed, and not at the end of its batch."""

    def watch() -> None:
        if os.name == "posix":
            while os.getppid() == parent:
                time.sleep(0.5)
        else:  # there a process keeps its parent's id
            import psutil

            with contextlib.suppress(psutil.NoSuchProcess):
                psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@functools.cache
def _client(address: str) -> object:
    from distributed import Client

    return Client(address, timeout=10, set_as_default=False)
