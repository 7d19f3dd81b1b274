"""`askless run`: stream records through a rule."""

import enum
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from typer import Argument, Option

from askless import Rule
from askless.cli.budget import Confidence, MaxError, MinPrecision, MinRecall
from askless.cli.drawings import Page, check_drawings, write_page
from askless.cli.plan import strategy_named
from askless.cli.terminal import claim_stdout, say
from askless.errors import InputError
from askless.files.atomic import remove_drafts
from askless.files.records import Format, read_records
from askless.files.streams import STANDARD_STREAM
from askless.files.values import to_json
from askless.jobs.deciding import decide_records
from askless.jobs.driving import CONCURRENCY, concurrency_for
from askless.jobs.loading import load_rule, split_reference
from askless.jobs.overwrites import refuse_overwrites
from askless.jobs.resuming import journalled
from askless.jobs.sorting import Outputs, Sorter
from askless.jobs.verdicts import Judge
from askless.reports.progress import live_status


class OnError(enum.StrEnum):
    RAISE = "raise"
    UNKNOWN = "unknown"


def run(
    reference: Annotated[
        str, Argument(metavar="FILE.py:RULE", help="A rule in a Python file, or a learned .json.")
    ],
    input: Annotated[
        Path, Argument(metavar="INPUT", help="A file, a folder of text files, or - for a pipe.")
    ],
    output: Annotated[
        Path | None, Option(help="Write kept records here, not to standard output.")
    ] = None,
    rejected: Annotated[
        Path | None, Option(help="Write the other records here, with their deciding checks.")
    ] = None,
    state: Annotated[
        Path | None, Option(help="Load what was learned from here, and save it at the end.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on from where a killed or failed run stopped.")
    ] = False,
    values: Annotated[bool, Option("--values", help="Add what the checks returned.")] = False,
    as_json: Annotated[bool, Option("--json", help="Give the report as JSON.")] = False,
    report: Page = None,
    format: Annotated[
        Format | None, Option(help="The input's format, where its suffix does not say.")
    ] = None,
    strategy: Annotated[
        str | None, Option(metavar="NAME", help="A strategy or a saved plan, over the rule's own.")
    ] = None,
    on_error: Annotated[
        OnError | None, Option(help="Stop when a failed check matters, or go on.")
    ] = None,
    failures: Annotated[Path | None, Option(help="Write failed records here, and go on.")] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Use this seed instead of the rule's.")
    ] = None,
    workers: Annotated[
        int, Option(metavar="N", min=1, help="Decide records in this many processes.")
    ] = 1,
    concurrency: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help=f"Run this many calls at once in each process; {CONCURRENCY} for an async rule.",
        ),
    ] = None,
    max_spend: Annotated[
        float | None, Option(metavar="PRICE", help="Make no call that would pass this total.")
    ] = None,
    price_per_second: Annotated[
        float | None, Option(metavar="PRICE", help="Converts time where other checks have prices.")
    ] = None,
    max_error: MaxError = None,
    min_precision: MinPrecision = None,
    min_recall: MinRecall = None,
    confidence: Confidence = None,
) -> None:
    """Stream records through a rule, and keep those for which it is true."""
    if failures and on_error is OnError.RAISE:
        raise InputError("--on-error raise stops at the first failure. Drop it, or --failures.")
    if state == STANDARD_STREAM:
        raise InputError("--state is read and then written, so it must be a file.")
    check_drawings(report=report)
    script, _ = split_reference(reference)
    outputs = Outputs(_or_dash(output) or STANDARD_STREAM, _or_dash(rejected), _or_dash(failures))
    writes = dict(zip(["--output", "--rejected", "--failures"], outputs, strict=True))
    refuse_overwrites(
        {"FILE.py": script, "INPUT": input}, writes | {"--state": state, "--report": report}
    )
    if resume and not outputs.resumable:
        raise InputError("--resume cannot take back what went to a pipe. Give --output FILE.")

    with claim_stdout() as stdout:
        on_error = OnError.UNKNOWN if failures else on_error
        rule = _with_options(
            load_rule(reference),
            strategy=strategy and strategy_named(strategy),
            on_error=on_error and on_error.value,
            price_per_second=price_per_second,
            max_spend=max_spend,
            seed=seed,
            max_error=max_error,
            min_precision=min_precision,
            min_recall=min_recall,
            confidence=confidence,
        )
        source = read_records(input, format)
        _recall(rule, state)
        judge = Judge(reference, concurrency_for(rule, concurrency), values)
        with ExitStack() as stack:
            progress = None
            if outputs.resumable:
                journal = journalled(outputs.files[0], rule, values=values, resume=resume)
                progress = stack.enter_context(journal)
                rule = progress.carry_on()
                for path in outputs.files:
                    remove_drafts(path)
            decide = partial(decide_records, rule, judge=judge, workers=workers)
            sorter = Sorter(rule, source, stdout)
            with (
                _remembering(rule, state),
                sorter.outputs(outputs, values=values) as send,
                live_status(sorter.tally, enabled=not (outputs.piped and stdout.isatty())),
                closing(progress.follow(source, decide) if progress else decide(source)) as decided,
            ):
                for record, verdict in decided:
                    send(record, verdict)

        summary = rule.report()
        if not as_json:
            Console(stderr=True).print(summary)
            say(str(sorter.tally))
        else:
            text = to_json(summary.to_dict() | {"records": asdict(sorter.tally)})
            (sys.stderr.buffer if outputs.piped else stdout).write(f"{text}\n".encode())
        if report:
            pictures = [*summary.pictures(), sorter.timeline(summary).figure()]
            write_page(
                report, "run", f"{Path(source.name).name}, {sorter.tally}", [summary], pictures
            )


def _or_dash(path: Path | None) -> Path | None:
    """Standard output under its one name: the others lead elsewhere once it is claimed."""
    return STANDARD_STREAM if path in (Path("/dev/stdout"), Path("/dev/fd/1")) else path


def _with_options(rule: Rule, **options: Any) -> Rule:
    given = {name: value for name, value in options.items() if value is not None}
    # The merge keeps anything that the file itself has loaded into its rule.
    return rule.replace(**given).merge(rule) if given else rule


def _recall(rule: Rule, state: Path | None) -> None:
    if state and state.exists():
        rule.load(state)
    elif state:
        rule.save(state)  # A place that cannot be written is better found before the run.


@contextmanager
def _remembering(rule: Rule, state: Path | None) -> Iterator[None]:
    """Save what is learned. It was paid for, so it is saved after a failure too."""
    if state is None:
        yield
        return
    try:
        yield
    except BaseException:
        # The outputs are discarded, so the budget that they earned must go too. A copy has none.
        copy(rule).save(state)
        raise
    rule.save(state)
