"""`askless ask`: `run`, with a judge that is built from flags."""

from typing import Annotated, Any

from typer import Argument, Option

from askless.api.decider import Decider
from askless.api.labeller import Labeller
from askless.api.rule import Rule
from askless.cli.flags import add_flags
from askless.cli.providers import Provider, json_or_text, numbers
from askless.cli.run import run
from askless.errors import InputError
from askless.files.options import ReadOptions
from askless.integrations import openai as llm
from askless.jobs.quotes import quote
from askless.runtime.cache import DEFAULT_CACHE

_ONLY_FOR_RUN = {"reference", "strategy", "workers", "price_per_second", "whole", "values"}


def ask(
    prompt: Annotated[
        str, Argument(metavar="PROMPT", help="The question, with {column} for a record's value.")
    ],
    inputs: Annotated[
        list[str],
        Argument(metavar="INPUT...", help="Files, patterns, folders or URLs, or - for a pipe."),
    ],
    model: Annotated[str, Option(metavar="NAME", help="The model, such as gpt-4o-mini.")],
    choices: Annotated[
        str | None, Option(metavar="A,B", help="Label each record with one of these.")
    ] = None,
    scale: Annotated[
        str | None, Option(metavar="LOW,HIGH", help="Label each record with a score.")
    ] = None,
    tolerance: Annotated[
        float | None, Option(metavar="N", help="By how much a score may differ, and not be wrong.")
    ] = None,
    min_recall: Annotated[
        list[str] | None,
        Option(
            metavar="SHARE", help="The share of true items to find, or LABEL=SHARE. Repeatable."
        ),
    ] = None,
    reasons: Annotated[
        bool, Option("--reasons", help="Add the model's reason to each record that is asked.")
    ] = False,
    **options: Any,
) -> None:
    """Filter, label or count records with a question to an LLM.

    The answers are exact, unless you set an error budget such as --max-error. What is bought is
    kept in .askless-cache.db, or in --cache, and is never bought again.
    """
    if "{" not in prompt and any("{" in each for each in inputs):
        raise InputError("Give the prompt first, and then the files.")
    if choices is not None and scale is not None:
        raise InputError("Give only one of --choices and --scale.")
    if options["find"] and (choices or scale):
        raise InputError("--find takes a yes-or-no question. Leave out --choices and --scale.")
    if tolerance is not None and scale is None:
        raise InputError("--tolerance is for scores. Give --scale too.")
    provider = Provider.taken_from(options)
    client, judging = provider.client(), provider.options()
    judging["reasons"] = reasons
    recalls = dict(map(_recall, min_recall or ()))
    cache = options["cache"] = options["cache"] or DEFAULT_CACHE
    decider: Decider
    try:
        if choices is None and scale is None:
            if recalls.keys() - {""}:
                raise InputError("Without --choices, --min-recall is one share, as in 0.9.")
            decider = Rule(llm.judge(client, model, prompt, **judging))
            options["min_recall"] = recalls.get("")
        else:
            if "" in recalls:
                raise InputError("With labels, --min-recall names one, as in fraud=0.9.")
            question = _question(client, model, prompt, choices, scale, judging)
            shares = {
                json_or_text(name) if scale else name: share for name, share in recalls.items()
            }
            limits = {"max_error": options["max_error"], "min_recall": shares or None}
            decider = Labeller(question, tolerance=tolerance, **limits)
    except TypeError as error:
        raise InputError(str(error)) from None
    reading = ReadOptions(*(options[name] for name in ("format", "encoding", "quoting", "sheet")))
    bill = quote(decider, inputs, reading, cache, in_full=provider.asks_first)
    fewer = ("max_error", "min_precision", "estimate", "count", "find")
    provider.confirm(
        bill, options["max_spend"], is_less=bool(recalls) or any(map(options.get, fewer))
    )
    run(decider, inputs, whole=True, **options)  # type: ignore[arg-type]


add_flags(ask, Provider, run, leaving_out=_ONLY_FOR_RUN)


def _question(
    client: Any,
    model: str,
    prompt: str,
    choices: str | None,
    scale: str | None,
    how: dict[str, Any],
) -> Any:
    if scale is None:
        labels = [each.strip() for each in (choices or "").split(",")]
        return llm.label(client, model, prompt, choices=labels, **how)
    ends: Any = numbers(scale, "--scale", "1,10")
    if how["system"] is None and not how["reasons"]:
        how["system"] = f"Answer with one number from {ends[0]:g} to {ends[1]:g} and nothing else."
    return llm.score(client, model, prompt, scale=ends, **how)


def _recall(text: str) -> tuple[str, float]:
    label, _, share = text.rpartition("=")
    try:
        return label.strip(), float(share)
    except ValueError:
        raise InputError(f"--min-recall is 0.9, or fraud=0.9 for a label, not {text!r}.") from None
