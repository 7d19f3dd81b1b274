"""The Ray actors that are a rule's workers."""

from concurrent.futures import Future
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import ray
from numpy.typing import NDArray
from ray.exceptions import OutOfMemoryError, RayActorError

from askless import InputError, Rule
from askless.api.inner import Inner
from askless.api.pickling import dump_functions, load_functions
from askless.integrations.ray_data.slices import Slice
from askless.store.journal import Journal
from askless.tables.distributed.crew import Task
from askless.tables.distributed.exceptions import Raised
from askless.workers.crew import do_task
from askless.workers.loans import Loan
from askless.workers.pool import Receipt, perform
from askless.workers.shares import Share

BatchFormat = Literal["rows", "pyarrow", "pandas"]
Mask = NDArray[np.bool_]

LOST = RayActorError, OutOfMemoryError

# Workers that reserved every CPU would starve the tasks that read their input.
_DEFAULT_OPTIONS = {"num_cpus": 0, "scheduling_strategy": "SPREAD"}
_NO_RETRIES = {"max_restarts": 0, "max_task_retries": 0}


class LocalJournal(NamedTuple):
    """Only the workers on its node use it, since SQLite is not safe over a network."""

    node: str
    path: Path


class Actors:
    def __init__(
        self,
        rule: Inner,
        count: int,
        concurrency: int | None,
        options: dict[str, Any],
        batch_format: BatchFormat = "rows",
    ) -> None:
        if retries := sorted(options.keys() & _NO_RETRIES):
            raise InputError(f"askless replaces lost workers itself. Drop {' and '.join(retries)}.")
        self.rule, self.count, self.concurrency = rule, count, concurrency
        self._arguments = ray.put(dump_functions(rule.program)), concurrency, batch_format
        self._class = ray.remote(_Actor).options(**_DEFAULT_OPTIONS | options | _NO_RETRIES)

    def start(self, share: Share, journal: LocalJournal | None = None) -> "_Handle":
        return _Handle(self._class.remote(*self._arguments, share, journal))


class _Handle:
    def __init__(self, actor: Any) -> None:
        self._actor = actor

    def send(self, chunk: Slice | Task, loan: Loan) -> Future[Receipt]:
        if isinstance(chunk, Slice):
            call = self._actor.decide.remote(chunk, loan.amount)
        else:  # The new state stays in Ray's store, where it outlives the worker.
            work = self._actor.work.options(num_returns=2)
            call, chunk.left = work.remote(replace(chunk, state=None), chunk.state, loan.amount)
        future: Future[Receipt] = call.future()
        return future

    def stop(self) -> None:
        ray.kill(self._actor)


class _Actor:
    def __init__(
        self,
        functions: bytes,
        concurrency: int | None,
        batch_format: BatchFormat,
        share: Share,
        journal: LocalJournal | None,
    ) -> None:
        self._functions, self._share = functions, share
        self._concurrency, self._batch_format = concurrency, batch_format
        is_here = journal and journal.node == ray.get_runtime_context().get_node_id()
        self._journal = Journal(journal.path) if journal and is_here else None

    @cached_property
    def _rule(self) -> Inner:
        # In `__init__`, a module that this node cannot import would pass for a death.
        return self._share.rule(*load_functions(self._functions))

    def work(self, task: Task, state: Any, allowance: float) -> tuple[Receipt, Any]:
        rule = self._rule
        with rule.keeping_books(self._journal, None, every_call=False):
            receipt = perform(
                rule, lambda: do_task(rule, self._concurrency, task, state), allowance
            )
        result, left = receipt.result
        return receipt._replace(result=result), left

    def decide(self, rows: Slice, allowance: float) -> Receipt:
        return perform(self._rule, lambda: self._outcome(rows), allowance)

    def _outcome(self, rows: Slice) -> Mask | Raised:
        # If Ray carried it, a check's own `RayActorError` would pass for this actor's death.
        try:
            return self._mask(rows.read())
        except Exception as error:
            return Raised(error)

    def _mask(self, rows: Any) -> Mask:
        if self._batch_format != "rows":
            assert isinstance(self._rule.rule, Rule)
            return np.asarray(self._rule.rule.mask(rows.to_batch_format(self._batch_format)))
        items = rows.iter_rows(public_row_format=True)
        decisions = self._rule.rule.decisions(items, concurrency=self._concurrency)
        return np.fromiter(map(bool, decisions), np.bool_)
