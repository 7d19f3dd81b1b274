"""A datatrove pipeline step that asks filters in the cheapest order that it can find."""

# ruff: noqa: E402
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from askless.errors import InputError, require

require("datatrove.pipeline.filters", "datatrove")

from datatrove.data import Document
from datatrove.io import DataFolder, DataFolderLike, get_datafolder
from datatrove.pipeline.base import PipelineStep
from datatrove.utils.logging import logger

from askless.api.inner import Inner
from askless.api.rule import Rule
from askless.budget.guarantee.risk import for_stream
from askless.budget.guarantee.terms import Budget
from askless.files.saved import parse_saved
from askless.integrations.datatrove_filters import (
    Verdict,
    as_check,
    count,
    exclude,
    may_move,
    movable,
)
from askless.logic.expression import all_of
from askless.reports.report import Report
from askless.runtime.decision import Decision
from askless.runtime.state import State

__all__ = ["Reorder", "movable"]

Group = dict[str, PipelineStep]
"""Neighbours that may change places, by name. A step that stays in its place is alone in one."""


class Reorder(PipelineStep):
    """Keeps the documents that the filters would keep in turn, and learns which to ask first.

    Neighbours that may move form a group, which one rule decides. Any other step runs in its
    place, on the documents that it would have seen anyway.

    Args:
        filters: The filters, and any steps between them, in their present order.
        folder: Where each task saves what it learned, for `reports`. Use one for each job.
        options: Those of `askless.Rule`. An error budget and `max_spend` cover the whole job.
    """

    type = "🔻 - FILTER"
    name = "🔀 askless"

    def __init__(
        self,
        filters: Iterable[PipelineStep],
        *,
        folder: DataFolderLike | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self.groups = _grouped(_named(filters))
        self.folder = None if folder is None else get_datafolder(folder)
        self.options = options
        self._finished: list[Report] | None = None
        Rule(all_of(), **options)  # refuses a bad option now, and not in a worker
        relative = [name for name in ("min_precision", "min_recall") if options.get(name)]
        if relative and any(len(group) > 1 for group in self.groups[:-1]):
            raise InputError(
                f"{relative[0]} would not hold after the steps that follow the movable filters. "
                "Use max_error, or end Reorder with its first group of movable filters."
            )

    def run(
        self, data: Iterable[Document], rank: int = 0, world_size: int = 1
    ) -> Iterator[Document]:
        rules = self._rules(rank, world_size)
        for number, group in enumerate(self.groups):
            if number in rules:
                data = _filter(group, rules[number], data, rank)
            else:
                [step] = group.values()
                data = step(data, rank, world_size)
        yield from data or ()
        self._gather_stats()
        self._finished = [rule.report() for rule in rules.values()]
        for report in self._finished:
            logger.info(f"askless, task {rank}:\n{report}")
        if self.folder is not None:
            for number, rule in rules.items():
                _save(rule, self.folder, f"{number}/{rank:05d}-of-{world_size}.json")

    def reports(self) -> list[Report]:
        """A report for each group of movable filters, over all the tasks that have finished."""
        if self.folder is not None:
            return [self._saved_report(self.folder, number) for number in self._rules()]
        if self._finished is None:
            raise InputError(
                "This step has not finished a run: executors run copies of it. "
                "Give Reorder a folder=, where they can leave their reports."
            )
        return self._finished

    def _rules(self, rank: int = 0, tasks: int = 1) -> dict[int, Rule]:
        """One task's rule for each group with a choice of order, and its share of the limits."""
        groups = {number: group for number, group in enumerate(self.groups) if len(group) > 1}
        streams = max(len(groups), 1) * tasks
        risk = for_stream(1 - self.options.get("confidence", Budget.confidence), streams)
        options: dict[str, Any] = self.options | {"confidence": 1 - risk}
        if options.get("max_spend") is not None:
            options["max_spend"] /= streams
        if options.get("max_error") and groups:
            options["max_error"] /= len(groups)
        if options.get("seed") is not None:
            options["seed"] += rank
        return {
            number: Rule(all_of(as_check(*each) for each in group.items()), **options)
            for number, group in groups.items()
        }

    def _gather_stats(self) -> None:
        """Executors save one step's statistics, so each filter's go under its name in ours."""
        seconds = 0.0
        for group in self.groups:
            for name, step in group.items():
                for label, metric in step.stats.stats.items():
                    self.stats[f"{name}/{label}"] = metric
                self.stat_update(f"{name}/seconds", value=step.stats.time_stats.total, unit="task")
                seconds += step.stats.time_stats.total
        self.stats.time_stats.update(seconds, "task")

    def _saved_report(self, folder: DataFolder, number: int) -> Report:
        job = self._rules()[number]
        states = [_load(folder, name) for name in folder.glob(f"{number}/*-of-*.json")]
        Inner(job).absorb(*states, ledgers=[each.ledger for each in states if each.ledger])
        return job.report()


def _save(rule: Rule, folder: DataFolder, name: str) -> None:
    """By way of a local file, since the folder may be remote."""
    with TemporaryDirectory() as scratch:
        rule.save(local := Path(scratch, "rule.json"))
        with folder.open(name, "wb") as file:
            file.write(local.read_bytes())


def _load(folder: DataFolder, name: str) -> State:
    return parse_saved(folder.read_bytes(name), State, Path(name))


def _named(steps: Iterable[PipelineStep]) -> Group:
    if not isinstance(steps, Iterable):
        raise InputError(f"Reorder takes a list of filters. Put {steps!r} in one.")
    named: Group = {}
    seen: Counter[str] = Counter()
    for step in steps:
        if not isinstance(step, PipelineStep):
            raise InputError(
                f"{step!r} is not a datatrove pipeline step. Pass an instance of a filter, or "
                "wrap a function of a document in LambdaFilter."
            )
        seen[kind := type(step).__name__] += 1
        named[kind if seen[kind] == 1 else f"{kind} {seen[kind]}"] = step
    return named


def _grouped(steps: Group) -> list[Group]:
    # A step that stays has its name as its key, which no neighbour shares.
    runs = groupby(steps.items(), key=lambda each: may_move(each[1]) or each[0])
    return [dict(run) for _, run in runs]


def _filter(group: Group, rule: Rule, data: Iterable[Document], rank: int) -> Iterator[Document]:
    with ExitStack() as writers:
        for step in group.values():
            if step.exclusion_writer:
                writers.enter_context(step.exclusion_writer)
        for decision in rule.decisions(data):
            verdicts = decision.values
            if not decision:
                name, verdict = _rejection(group, decision)
                verdicts = verdicts | {name: verdict}
                exclude(group[name], decision.item, verdict, rank)
            for name, verdict in verdicts.items():
                count(group[name], decision.item, verdict)
            if decision:
                yield decision.item


def _rejection(group: Group, decision: Decision) -> tuple[str, Verdict]:
    """The filter that answers for a dropped document, so that none leaves without a record."""
    for name, outcome in decision.because.items():
        if outcome is False:
            return name, decision.values[name]
    name = next(name for name in (*decision.errors, *group) if name not in decision.values)
    return name, Verdict(False, "askless_unknown" if decision.value is None else "askless_shortcut")
