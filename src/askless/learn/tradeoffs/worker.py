"""Fit and score learners in another process, since only a process can be stopped at any moment."""

import copy
import os
import time
import warnings
from typing import Any, NamedTuple

import numpy as np
from loky import ProcessPoolExecutor
from sklearn.base import clone
from sklearn.utils import _safe_indexing as rows_of

from askless.learn.dnf.estimator import ThreeTermDNF
from askless.learn.routing.router import Router

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_GRACE = 0.5  # seconds, for what a trial does before its clock starts

_worker_data: dict[str, Any] = {}
"""In the worker: the table, which is sent once."""


class Outcome(NamedTuple):
    error: float
    seconds: float
    """To fit and to predict."""
    found: int
    """The rows of the positive class that were given it."""
    true: int
    flagged: int


class TrialRunner:
    """One trial at a time, so that trials do not slow each other."""

    def __init__(self, X: Any, y: Any, positive: Any, test_rows: int, time_limit: float) -> None:
        self._table = {"X": X, "y": y, "positive": positive, "test_rows": test_rows}
        self._time_limit = time_limit
        self._pool: Any = None
        self._prepared: Any = None

    def trial(self, learner: Any, rows: int, seed: int) -> Outcome | None:
        """None past the time limit."""
        if self._pool is None:
            self._pool = ProcessPoolExecutor(
                1, initializer=_start_worker, initargs=(self._table,), env=_ONE_THREAD
            )
        try:
            if learner is not self._prepared:
                self._pool.submit(_warm_up, learner).result()
                self._prepared = learner
            future = self._pool.submit(_trial, learner, rows, seed)
            failure = future.exception(self._time_limit + _GRACE)
        except TimeoutError:
            self.stop()
            return None
        if failure:
            if isinstance(failure, RuntimeError):  # The worker may have died.
                self.stop()
            raise failure
        outcome: Outcome = future.result()
        return outcome if outcome.seconds <= self._time_limit else None

    def stop(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
        self._pool = self._prepared = None


def _start_worker(table: dict[str, Any]) -> None:
    os.dup2(2, 1)  # What a learner prints must not mix with the caller's output.
    warnings.simplefilter("ignore")  # Small samples make many solvers complain.
    _worker_data.update(table)


def _warm_up(learner: Any) -> None:
    """Import and compile before timing starts."""
    if isinstance(learner, Router):
        _trial(learner, rows=2, seed=0)
    elif any(isinstance(part, ThreeTermDNF) for part in [learner, *learner.get_params().values()]):
        for model in ThreeTermDNF("exact"), ThreeTermDNF("cnf"):
            model.fit(np.eye(4), [0, 1, 0, 1])


def _trial(learner: Any, rows: int, seed: int) -> Outcome:
    X, y, held_out = _worker_data["X"], _worker_data["y"], _worker_data["test_rows"]
    positive = _worker_data["positive"]
    order = np.random.default_rng(seed).permutation(len(y))
    test, train = order[:held_out], order[held_out : held_out + rows]
    seen, unseen = rows_of(X, train), rows_of(X, test)
    if isinstance(learner, Router):
        router, start = copy.deepcopy(learner), time.perf_counter()
        answers, labels = np.asarray(router.replay(seen, y[train])), y[train]
    else:
        model = clone(learner)
        unset = [name for name, value in model.get_params().items() if value is None]
        for ending, value in ("random_state", seed), ("positive", positive):
            model.set_params(**{name: value for name in unset if name.endswith(ending)})
        start = time.perf_counter()
        answers, labels = np.ravel(model.fit(seen, y[train]).predict(unseen)), y[test]
    seconds = time.perf_counter() - start
    true, flagged = labels == positive, answers == positive
    counts = (int(each.sum()) for each in (true & flagged, true, flagged))
    return Outcome(float(np.mean(answers != labels)), seconds, *counts)
