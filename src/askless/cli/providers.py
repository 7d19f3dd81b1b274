"""The flags that say which LLM to ask and how, and the question that comes before any spending."""

import json
import os
import re
import sys
from dataclasses import dataclass, fields
from typing import Annotated, Any, Self

from typer import Exit, Option

from askless.cli.terminal import say
from askless.errors import InputError, require
from askless.jobs.quotes import Quote
from askless.reports.wording import counted, money
from askless.runtime.limit import Limit
from askless.runtime.services import UNBOUNDED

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


@dataclass
class Provider:
    batch_api: Annotated[
        bool, Option("--batch-api", help="Pay half, and wait up to a day for each round.")
    ] = False
    base_url: Annotated[
        str | None, Option(metavar="URL", help="The address of an OpenAI-compatible server.")
    ] = None
    key_variable: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that has its key.")
    ] = None
    prices: Annotated[
        str | None,
        Option(metavar="IN,OUT", help="For a million tokens. By default they are looked up."),
    ] = None
    system: Annotated[str | None, Option(metavar="TEXT", help="The system message.")] = None
    request: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A request option, as in temperature=0. Repeatable."),
    ] = None
    rate: Annotated[
        float | None, Option(metavar="N", help="The most requests to start in a second.")
    ] = None
    tokens_per_minute: Annotated[
        float | None, Option(metavar="N", help="The most tokens to use in a minute.")
    ] = None
    yes: Annotated[bool, Option("--yes", "-y", help="Spend without asking first.")] = False

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        return cls(**{each.name: options.pop(each.name) for each in fields(cls)})

    @property
    def asks_first(self) -> bool:
        return not self.yes and _has_a_user()

    def client(self) -> Any:
        is_free = self.options()["prices"] == (0, 0)
        return _client(
            self.base_url, self.key_variable, is_free=is_free, is_async=not self.batch_api
        )

    def options(self) -> dict[str, Any]:
        """Those of a judge."""
        return _request_options(self.request or []) | {
            "prices": None if self.prices is None else numbers(self.prices, "--prices", "0.15,0.6"),
            "system": self.system,
            "batch_api": self.batch_api,
            "limit": Limit(
                rate=self.rate, retries=_RETRIES, tokens_per_minute=self.tokens_per_minute
            ),
        }

    def confirm(self, bill: Quote | None, cap: float | None, *, is_less: bool) -> None:
        """`is_less` says that the run will make only some of the calls in the bill."""
        if bill and bill.cost:
            may_overrun, sign = bill.service.overrun == UNBOUNDED, bill.service.currency
            about = "about" if may_overrun or self.batch_api else "up to"
            calls = counted(bill.calls, "call")
            say(
                f"Asking about everything would take {calls}, for {about} {money(bill.cost, sign)}."
            )
            if bill.is_pending:
                say("That includes a batch that was submitted earlier, and will be billed anyway.")
            if is_less:
                say("This run will ask about only some of it.")
            if cap is not None:
                say(f"It will stop at {money(cap, sign)}.")
            elif may_overrun:
                say("A long reply, as from a model that reasons, costs more. See --max-spend.")
            print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                say("No call was made.")
                raise Exit(1)
        if self.batch_api:
            say("Each round may take a day. If you stop, run it again with --resume to collect it.")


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


def _has_a_user() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def numbers(text: str, flag: str, example: str) -> tuple[float, ...]:
    try:
        if len(numbers := tuple(map(float, text.split(",")))) >= 2:
            return numbers
    except ValueError:
        pass
    raise InputError(f"{flag} takes two numbers, as in {example}, not {text!r}.")


def _request_options(texts: list[str]) -> dict[str, Any]:
    found = {}
    for text in texts:
        name, is_pair, value = text.partition("=")
        if not is_pair:
            raise InputError(
                f"--request takes a name and a value, as in temperature=0, not {text!r}."
            )
        found[name] = json_or_text(value)
    return found


def json_or_text(text: str) -> Any:
    """JSON if it can be, and otherwise text."""
    try:
        return json.loads(text)
    except ValueError:
        return text
