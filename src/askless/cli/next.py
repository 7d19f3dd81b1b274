"""`askless next`: say what to buy next for each open case."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from askless.cli.flags import Encoding, InputFormat, Quoting, RuleReference, Sheet
from askless.cli.terminal import claim_stdout, output_stream, say
from askless.errors import InputError
from askless.files.options import Format, ReadOptions
from askless.files.records.readers import read_records
from askless.files.records.writers import output_format
from askless.files.streams import STANDARD_STREAM
from askless.jobs.loading import load_rule, meaning_of, split_reference
from askless.jobs.open_cases import advise_on
from askless.jobs.outputs.overwrites import refuse_overwrites


def next(
    reference: RuleReference,
    cases: Annotated[
        Path, Argument(metavar="FILE", help="The cases. Leave a cell blank until it is known.")
    ],
    output: Annotated[
        Path | None, Option(help="Write the cases here, not to standard output.")
    ] = None,
    state: Annotated[
        Path | None, Option(help="Advise by what the rule has learned in this file.")
    ] = None,
    format: InputFormat = None,
    encoding: Encoding = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
) -> None:
    """Give each case its answer, or the check to buy next.

    Each row is a case, with a column for each check. Nothing is called.
    """
    output = output or STANDARD_STREAM
    reads = {"RULE": split_reference(reference)[0], "FILE": cases, "--state": state}
    refuse_overwrites({role: path for role, path in reads.items() if path}, {"--output": output})
    with claim_stdout() as stdout:
        rule = load_rule(reference)
        if state:
            rule.load(state)
        if cases.is_dir() and format is not Format.TEXT:
            raise InputError(f"{cases} is a folder. Give a file of cases, or --format text.")
        source = read_records(cases, ReadOptions(format, encoding, quoting, sheet))
        written_as = output_format(output, source)
        with output_stream(output, stdout) as stream:
            needs = advise_on(rule, source, stream, written_as)
    if meaning := meaning_of(reference):
        say(meaning)
    say(_summary(needs))


def _summary(needs: Counter[str | None]) -> str:
    cases = needs.total()
    parts = [f"{needs[None]:,} decided"]
    parts += [f"{count:,} waiting for {name}" for name, count in needs.most_common() if name]
    return f"{cases:,} case{'s' * (cases != 1)}: {', '.join(parts)}"
