"""Decides a Ray Dataset as one whole table."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from weakref import WeakKeyDictionary

import ray
from ray.data import Dataset

from askless.api.decider import Decider
from askless.api.distributed import decide_dataset
from askless.api.inner import Inner
from askless.integrations.ray_data.actors import LOST, Actors, LocalJournal
from askless.integrations.ray_data.slices import Slicer
from askless.jobs.resuming.history import gathered_spending
from askless.runtime.edits.history import Code, Edits
from askless.store.journal import Journal
from askless.tables.distributed.blocks import Output
from askless.workers.crew import PoolCrew

_SLICE_ROWS = 32_768
_SAMPLE_ROWS, _SAMPLE_BYTES = 500_000, 2 << 30

_UNFINISHED: "WeakKeyDictionary[Decider, tuple[Code, TemporaryDirectory[str]]]" = (
    WeakKeyDictionary()
)


def decide_whole(
    actors: Actors, dataset: Dataset, output: Callable[[list[Any]], Output]
) -> list[Any]:
    """References to the new blocks."""
    dataset, rule = dataset.materialize(), actors.rule
    if not (slices := [*iter(partial(Slicer(dataset).take, _SLICE_ROWS), None)]):
        return []
    fitting = _SAMPLE_BYTES * sum(map(len, slices)) // max(dataset.size_bytes(), 1)
    with _journal_of(rule) as journal:
        start = partial(actors.start, journal=journal)
        with closing(PoolCrew(rule, actors.count, start, LOST, actors.concurrency)) as crew:
            return decide_dataset(rule.rule, crew, slices, min(_SAMPLE_ROWS, fitting), output)


@contextmanager
def _journal_of(rule: Inner) -> Iterator[LocalJournal]:
    """It has what a lost worker bought. After an error it waits for the rule's next call."""
    edits, undecided = Edits(rule.program), rule.rule.report().undecided
    code, folder = _UNFINISHED.get(rule.rule, ({}, None))
    if folder is None or edits.is_rule_edited(code):
        folder = TemporaryDirectory(prefix="askless-")
        _UNFINISHED[rule.rule] = edits.rule_code(), folder
    with closing(Journal(Path(folder.name, "journal.db"))) as journal:
        journal.spending(journal.account)  # Opens the account, which workers would race to do.
        try:
            yield LocalJournal(ray.get_runtime_context().get_node_id(), journal.path)
        finally:
            rule.count(gathered_spending(journal, rule.options["cache"]))
    if rule.rule.report().undecided == undecided:
        _UNFINISHED.pop(rule.rule)[1].cleanup()
