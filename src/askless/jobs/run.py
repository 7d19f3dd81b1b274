"""`askless.run`: the job that the command does, from Python."""

import logging
import os
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from askless.api.decider import Decider
from askless.api.rule import Rule
from askless.errors import InputError, caller_level, suggest
from askless.files.options import Format, Quotes, ReadOptions
from askless.jobs.job import Job, JobResult
from askless.jobs.observer import JobObserver, Progress
from askless.jobs.outputs.destinations import Destination, Destinations
from askless.logic.expression import Expression
from askless.reports.progress import live_status
from askless.runtime.alerts import SpendingCapWarning

Location = str | os.PathLike[str]

_LOGGER = logging.getLogger("askless")


def run(
    rule: Decider | Expression | str,
    inputs: Location | Iterable[Location],
    *,
    output: Location,
    rejected: Location | None = None,
    failures: Location | None = None,
    format: str | None = None,
    encoding: str | None = None,
    quoting: str | None = None,
    sheet: str | None = None,
    state: Location | None = None,
    resume: bool = False,
    values: bool = False,
    workers: int = 1,
    concurrency: int | None = None,
    whole: bool = False,
    strict: bool = False,
    **options: Any,
) -> JobResult:
    """Run a rule over the records of some files, and write those for which it is true.

    For example, `askless.run(keep, "pages/*.jsonl.gz", output="kept/", resume=True)`.
    Messages go to the logger named `askless`.

    Args:
        rule: A rule, a labeller, an expression, or `"FILE.py:RULE"`. The first two learn from the
            job. A labeller writes every record, with its `label`.
        inputs: A file, a pattern, a folder or an fsspec URL, or several of those.
        output: A file for the kept records or, with a final slash, a folder for a file per shard.
        rejected: Where the records go whose answer is false or unknown.
        failures: Where the records go that cannot be read or decided. The job then goes on.
        format: The inputs' format, where their suffixes do not say. A folder of shards needs it.
        encoding: That of text files, where it is not UTF-8.
        quoting: Whether quotes enclose a table's cells, or are text.
        sheet: The one to read in a workbook.
        state: A file from which what was learned and spent is loaded, and to which it is saved.
        resume: Go on from where an earlier run stopped, and skip the shards that it finished.
        values: Add what the checks returned to each record.
        workers: How many processes decide records.
        concurrency: How many calls run at once in each process. 16 for an async rule.
        whole: Decide all the records as one table, which saves more under an error budget.
        strict: Raise `FailureWarning`, and so stop, once every call of a paid check is failing.
        **options: Arguments of `Rule`, such as `max_spend`, that replace the rule's own.

    Returns:
        The counts of records, and the report.

    Raises:
        SpendingCapError: If `max_spend` leaves records undecided, once the rest are saved.
    """
    if isinstance(rule, Expression):
        rule = Rule(rule)
    if not isinstance(rule, Decider | str):
        raise TypeError(f'run takes a Rule, checks, or text like "rules.py:keep", not {rule!r}.')
    locations = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    job = Job(
        rule,
        [os.fspath(each) for each in locations],
        Destinations(
            Destination.of(output),
            None if rejected is None else Destination.of(rejected),
            None if failures is None else Destination.of(failures),
        ),
        ReadOptions(
            _choice(Format, format, "format"), encoding, _choice(Quotes, quoting, "quoting"), sheet
        ),
        None if state is None else Path(state),
        resume,
        values,
        workers,
        concurrency,
        whole,
        strict,
        options,
    )
    with warnings.catch_warnings(action="ignore", category=SpendingCapWarning):
        result = job.run(_LoggingObserver())
    if undecided := result.counts.undecided:
        message = f"The job reached its max_spend, and left {undecided:,} records undecided."
        warnings.warn(message, SpendingCapWarning, stacklevel=caller_level())
    return result


class _LoggingObserver(JobObserver):
    def notice(self, message: str) -> None:
        _LOGGER.info(message)

    def warning(self, message: str) -> None:
        _LOGGER.warning(message)

    def progress(self, progress: Progress) -> AbstractContextManager[object]:
        return live_status(progress)


def _choice(kind: Any, text: str | None, name: str) -> Any:
    if text is not None and text not in list(kind):
        raise InputError(f"There is no {name} {text!r}. {suggest(str(text), list(kind))}")
    return None if text is None else kind(text)
