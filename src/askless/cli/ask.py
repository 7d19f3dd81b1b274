"""`askless ask`: `run`, with a judge that is built from flags."""

import inspect
import json
import os
import re
import sys
from typing import Annotated, Any

from typer import Argument, Exit, Option

from askless.api.decider import Decider
from askless.api.labeller import Labeller
from askless.api.rule import Rule
from askless.cli.run import run
from askless.cli.terminal import say
from askless.errors import InputError, require
from askless.files.options import ReadOptions
from askless.integrations import openai as llm
from askless.jobs.quotes import Quote, quote
from askless.reports.wording import counted, money
from askless.runtime.cache import DEFAULT_CACHE
from askless.runtime.limit import Limit

_RETRIES = 6
_TIMEOUT = 300
_OPENAI = "https://api.openai.com"
_THIS_MACHINE = "localhost", "127.0.0.1", "[::1]"
_KEYS = {
    "api.openai.com": "OPENAI_API_KEY",
    "api.anthropic.com": "ANTHROPIC_API_KEY",
    "generativelanguage.googleapis.com": "GEMINI_API_KEY",
    "azure.com": "AZURE_OPENAI_API_KEY",
    "openrouter.ai": "OPENROUTER_API_KEY",
}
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
    batch_api: Annotated[
        bool, Option("--batch-api", help="Pay half, and wait up to a day for each round.")
    ] = False,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="The address of an OpenAI-compatible server.")
    ] = None,
    key_variable: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that has its key.")
    ] = None,
    prices: Annotated[
        str | None,
        Option(metavar="IN,OUT", help="For a million tokens. By default they are looked up."),
    ] = None,
    system: Annotated[str | None, Option(metavar="TEXT", help="The system message.")] = None,
    request: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A request option, as in temperature=0. Repeatable."),
    ] = None,
    rate: Annotated[
        float | None, Option(metavar="N", help="The most requests to start in a second.")
    ] = None,
    tokens_per_minute: Annotated[
        float | None, Option(metavar="N", help="The most tokens to use in a minute.")
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Spend without asking first.")] = False,
    **options: Any,
) -> None:
    """Put a question about each record to an LLM. Keep those that get a yes, or label them all.

    The answers are exact, unless you set an error budget such as --max-error. What is bought is
    kept in .askless-cache.db, or in --cache, and is never bought again.
    """
    if choices is not None and scale is not None:
        raise InputError("Give only one of --choices and --scale.")
    if options["find"] and (choices or scale):
        raise InputError("--find takes a yes-or-no question. Leave out --choices and --scale.")
    if tolerance is not None and scale is None:
        raise InputError("--tolerance is for scores. Give --scale too.")
    price_list = None if prices is None else _numbers(prices, "--prices", "0.15,0.6")
    client = _client(base_url, key_variable, is_free=price_list == (0, 0), is_async=not batch_api)
    judging: dict[str, Any] = _request_options(request or []) | {
        "prices": price_list,
        "system": system,
        "reasons": reasons,
        "batch_api": batch_api,
        "limit": Limit(rate=rate, retries=_RETRIES, tokens_per_minute=tokens_per_minute),
    }
    recalls = dict(map(_recall, min_recall or ()))
    cache = options["cache"] = options["cache"] or DEFAULT_CACHE
    decider: Decider
    try:
        if choices is None and scale is None:
            if recalls.keys() - {""}:
                raise InputError("Without --choices, --min-recall is one share, as in 0.9.")
            decider = Rule(llm.judge(client, model, prompt, name="answer", **judging))
            options["min_recall"] = recalls.get("")
        else:
            if "" in recalls:
                raise InputError("With labels, --min-recall names one, as in fraud=0.9.")
            question = _question(client, model, prompt, choices, scale, judging)
            shares = {_value(name) if scale else name: share for name, share in recalls.items()}
            limits = {"max_error": options["max_error"], "min_recall": shares or None}
            decider = Labeller(question, tolerance=tolerance, **limits)
    except TypeError as error:
        raise InputError(str(error)) from None
    reading = ReadOptions(*(options[name] for name in ("format", "encoding", "quoting", "sheet")))
    bill = quote(decider, inputs, reading, cache, in_full=not yes and _has_a_user())
    if bill and bill.cost:
        _confirm(bill, options, is_less=bool(recalls))
    if batch_api:
        say("Each round may take a day. You can stop, and the same command will collect it.")
    run(decider, inputs, whole=True, **options)  # type: ignore[arg-type]


def _with_flags_of_run() -> inspect.Signature:
    """Typer reads a command's flags from its signature."""
    *own, _ = inspect.signature(ask).parameters.values()
    taken = _ONLY_FOR_RUN | {each.name for each in own}
    others = [each for each in inspect.signature(run).parameters.values() if each.name not in taken]
    return inspect.Signature([*own, *others])


ask.__signature__ = _with_flags_of_run()  # type: ignore[attr-defined]


def _client(url: str | None, variable: str | None, *, is_free: bool, is_async: bool) -> Any:
    """One provider is never sent another's key."""
    openai = require("openai", "llm")
    given = re.match(
        r"https?://(?:[^/@]*@)?([\w.-]+|\[::1\])(?:[:/]|$)",
        url or os.environ.get("OPENAI_BASE_URL") or _OPENAI,
    )
    if not given:
        raise InputError("--base-url must be an address, as in http://localhost:11434/v1.")
    host = given[1].lower()
    usual = next(
        (name for domain, name in _KEYS.items() if f".{host}".endswith(f".{domain}")), None
    )
    if not (variable or usual or is_free):
        if url and host not in _THIS_MACHINE:
            raise InputError(f"Name the variable that has the key for {host}, with --key-variable.")
        usual = "OPENAI_API_KEY"
    key = os.environ.get(variable, "").strip() if (variable := variable or usual) else "none"
    if not key:
        raise InputError(f"There is no key for {host}. Put it in the variable {variable}.")
    kind = openai.AsyncOpenAI if is_async else openai.OpenAI
    return kind(api_key=key, base_url=url, timeout=openai.Timeout(_TIMEOUT, connect=10))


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
        return llm.label(client, model, prompt, choices=labels, name="label", **how)
    ends: Any = _numbers(scale, "--scale", "1,10")
    if how["system"] is None and not how["reasons"]:
        how["system"] = f"Answer with one number from {ends[0]:g} to {ends[1]:g} and nothing else."
    return llm.score(client, model, prompt, scale=ends, name="score", **how)


def _has_a_user() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _confirm(bill: Quote, options: dict[str, Any], *, is_less: bool) -> None:
    fewer = ("max_error", "min_precision", "estimate", "count", "find")
    calls, cost, may_overrun, is_queued, is_pending = bill
    about = "about" if may_overrun or is_queued else "up to"
    say(
        f"Asking about every record would take {counted(calls, 'call')}, for {about} {money(cost)}."
    )
    if is_pending:
        say("That includes a batch that was submitted earlier, and will be billed in any case.")
    if is_less or any(options[name] for name in fewer):
        say("This run will ask about only some of them.")
    if options["max_spend"] is not None:
        say(f"It will stop at {money(options['max_spend'])}.")
    elif may_overrun:
        say("A model that reasons can cost many times that. To cap the bill, give --max-spend.")
    print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        say("No call was made.")
        raise Exit(1)


def _numbers(text: str, flag: str, example: str) -> tuple[float, ...]:
    try:
        if len(numbers := tuple(map(float, text.split(",")))) >= 2:
            return numbers
    except ValueError:
        pass
    raise InputError(f"{flag} takes two numbers, as in {example}, not {text!r}.")


def _recall(text: str) -> tuple[str, float]:
    label, _, share = text.rpartition("=")
    try:
        return label.strip(), float(share)
    except ValueError:
        raise InputError(f"--min-recall is 0.9, or fraud=0.9 for a label, not {text!r}.") from None


def _request_options(texts: list[str]) -> dict[str, Any]:
    found = {}
    for text in texts:
        name, is_pair, value = text.partition("=")
        if not is_pair:
            raise InputError(
                f"--request takes a name and a value, as in temperature=0, not {text!r}."
            )
        found[name] = _value(value)
    return found


def _value(text: str) -> Any:
    """JSON if it can be, and otherwise text."""
    try:
        return json.loads(text)
    except ValueError:
        return text
