"""`askless record`: write a trace from a rule and a sample."""

import shlex
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from askless.api.inner import Inner
from askless.cli.flags import (
    Cache,
    Encoding,
    Features,
    InputFormat,
    InputPath,
    JsonReport,
    Quoting,
    RuleReference,
    Sheet,
)
from askless.cli.terminal import claim_stdout, say
from askless.errors import InputError, SpendingCapError
from askless.files.offline.traces import OUTCOMES, prepare_folder, write_trace
from askless.files.options import ReadOptions
from askless.files.records.readers import check_text, items_of
from askless.files.values import to_json
from askless.jobs.inputs.shards import find_shards
from askless.jobs.loading import load_rule
from askless.offline import traces
from askless.reports.progress import live_status

_SPENDING_OPTIONS = ("price_per_second", "max_spend", "cache")


def record(
    reference: RuleReference,
    input: InputPath,
    folder: Annotated[
        Path | None, Argument(metavar="[TRACE]", help="The folder to write.", show_default=False)
    ] = None,
    output: Annotated[Path | None, Option(help="Another way to name that folder.")] = None,
    items: Annotated[
        int | None, Option(metavar="N", min=1, help="Record only the first N records.")
    ] = None,
    format: InputFormat = None,
    as_json: JsonReport = False,
    features: Features = None,
    cache: Cache = None,
    encoding: Encoding = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
) -> None:
    """Ask every check on a sample, and save the outcomes.

    This pays for every check on every record. The outcomes and costs go in a folder, called a
    trace, which plan and replay can then study for free.
    """
    if (folder and output) or not (folder := folder or output):
        raise InputError("Name one folder for the trace, as in: --output trace")
    with claim_stdout() as stdout:
        rule = load_rule(reference)
        fields = features or [each for each in rule.features if isinstance(each, str)]
        if not features and len(fields) < len(rule.features):
            say("A trace keeps only the features that are fields, not functions or resources.")
        shards = find_shards([str(input)], ReadOptions(format, encoding, quoting, sheet)).shards
        for shard in shards:
            if not shard.is_stream:
                check_text(shard.path, shard.options, sets_aside=False)
        sample = islice((item for shard in shards for item in items_of(shard.open())), items)
        prepare_folder(folder)
        options = {name: Inner(rule).options[name] for name in _SPENDING_OPTIONS}
        options["cache"] = cache or options["cache"]
        try:
            with live_status(f"Asking every check on {input}"):
                trace, report = traces.record(rule.expression, sample, fields, **options)
        except SpendingCapError as cap:
            if cap.partial and not (folder / OUTCOMES).exists():
                write_trace(folder, cap.partial[0])
                say(f"Wrote the items before the cap to {folder / OUTCOMES}.")
            raise
        write_trace(folder, trace)
        if as_json:
            stdout.write(f"{to_json(report.to_dict() | {'trace': str(folder)})}\n".encode())
        else:
            # Recording asks everything on purpose, so it has no saving to speak of.
            Console(stderr=True).print(replace(report, estimated_saving=None))
            flags = [word for field in trace.fields for word in ("--features", field)]
            budget = ["--max-error", "0.05"] if flags else []
            command = shlex.join(["askless", "replay", str(folder), *flags, *budget])
            say(f"Wrote {folder / OUTCOMES}. Next: {command}")
