"""`askless join`: the pairs of records for which a rule or a prompt is true."""

from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from typer import Argument, Option

from askless.api.inner import Inner
from askless.api.rule import Rule
from askless.cli.flags import add_flags
from askless.cli.providers import Provider
from askless.cli.run import run
from askless.cli.terminal import claim_stdout, output_stream, say, write_view
from askless.errors import InputError, SpendingCapError, describe
from askless.files.atomic import check_folder
from askless.files.options import ReadOptions
from askless.files.streams import STANDARD_STREAM
from askless.files.values import to_json
from askless.integrations.openai import judge
from askless.jobs.joins import Side, quote_join
from askless.jobs.loading import load_rule, split_reference
from askless.jobs.outputs.overwrites import refuse_overwrites
from askless.jobs.surveys import CUT_SHORT
from askless.reports.wording import counted
from askless.runtime.cache import DEFAULT_CACHE

_READING = "format", "encoding", "quoting", "sheet"
_OF_A_RULE = "min_recall", "min_precision", "max_error", "confidence", "max_spend", "seed", "cache"
_REACTIONS = "on_error", "on_cap"
_OF_RUN = {*_READING, *_OF_A_RULE, *_REACTIONS, "concurrency", "estimate", "as_json"}


def join(
    question: Annotated[
        str,
        Argument(
            metavar="FILE.py:RULE|PROMPT",
            help="A rule or, with --model, a prompt with such fields as {left.name}.",
        ),
    ],
    left: Annotated[Path, Argument(metavar="LEFT", help="A file of records.")],
    on: Annotated[
        list[str],
        Option(metavar="FIELD", help="A field to compare, or LEFT=RIGHT for two. Repeatable."),
    ],
    right: Annotated[
        Path | None,
        Argument(metavar="[RIGHT]", help="Another. Without it, find LEFT's duplicates."),
    ] = None,
    output: Annotated[
        Path | None, Option(help="Write the joined records here, not to standard output.")
    ] = None,
    all_pairs: Annotated[
        bool, Option("--all-pairs", help="Cover every pair, and not only those that are alike.")
    ] = False,
    model: Annotated[str | None, Option(metavar="NAME", help="The model for a prompt.")] = None,
    **options: Any,
) -> None:
    """Write each pair of records that matches, side by side.

    Every candidate is asked, unless you give --min-recall or --min-precision. What is bought is
    kept in .askless-cache.db, or in --cache.
    """
    provider, output = Provider.taken_from(options), output or STANDARD_STREAM
    rule = _rule(question, model, provider, options)
    script = {} if model else {"FILE.py": split_reference(question)[0]}
    reads = {"LEFT": left, "RIGHT": right or left, **script}
    refuse_overwrites(reads, {"--output": output, "--cache": Inner(rule).options["cache"]})
    if output != STANDARD_STREAM:
        check_folder(output)
    reading = ReadOptions(*map(options.get, _READING))
    first = Side(left, reading)
    second = Side(right, reading) if right else first
    write = first.writer(output, second)
    if model:
        bill = quote_join(rule, first, second, all_pairs=all_pairs)
        is_less = options["estimate"] or Inner(rule).has_limits
        provider.confirm(bill if provider.asks_first else None, rule.max_spend, is_less=is_less)
    fields = {name.partition("=")[0]: name.rpartition("=")[2] for name in on}
    if len(fields) < len(on):
        raise InputError("--on names one field of LEFT twice. Give each field once.")
    lists, concurrency = (first.rows, second.rows if right else None), options["concurrency"]
    with claim_stdout() as stdout:
        cap = None
        try:
            if options["estimate"]:
                forecast = rule.estimate(
                    *lists, fields, all_pairs=all_pairs, concurrency=concurrency
                )
                write_view(forecast, stdout, as_json=options["as_json"])
                say(rule.report().bill())
                return
            how = {"on": fields, "all_pairs": all_pairs, "concurrency": concurrency}
            pairs = rule.join(*lists, **how) if right else rule.duplicates(first.rows, **how)
        except SpendingCapError as error:
            pairs, cap = error.partial or [], error
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"A pair failed: {describe(error).rstrip('.')}. Run again to pay only for what is "
                "missing, or pass over such pairs with --on-error unknown."
            ) from error
        if rule.report().undecided and output != STANDARD_STREAM and output.exists():
            raise SpendingCapError(f"The cap cut the join short, so {output} was left as it was.")
        if (failed := rule.report().answers["failed"]) > len(pairs) and output.is_file():
            raise InputError(f"{counted(failed, 'pair')} failed, so {output} was left as it was.")
        with output_stream(output, stdout) as stream:
            write(pairs, stream)
    if options["as_json"]:
        say(to_json(rule.report().to_dict()))
    else:
        Console(stderr=True).print(rule.report())
        say(f"{counted(len(pairs), 'pair')} matched.")
    if cap:
        raise SpendingCapError(CUT_SHORT)


add_flags(join, Provider, run, leaving_out=run.__annotations__.keys() - _OF_RUN)


def _rule(question: str, model: str | None, provider: Provider, flags: dict[str, Any]) -> Rule[Any]:
    rule: Rule[Any]
    if model is None:
        if "{" in question or provider != Provider(yes=provider.yes):
            raise InputError("A prompt needs --model, as do the flags that say how to ask it.")
        rule = load_rule(question)
    else:
        try:
            rule = Rule(judge(provider.client(), model, question, **provider.options()))
        except TypeError as error:
            raise InputError(str(error)) from None
    options = {name: flags[name] for name in _OF_A_RULE if flags[name] is not None}
    options |= {name: flags[name].value for name in _REACTIONS if flags[name]}
    return rule.replace(**{"cache": Inner(rule).options["cache"] or DEFAULT_CACHE} | options)
