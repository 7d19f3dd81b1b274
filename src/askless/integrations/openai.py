"""Checks and resources that ask a language model, on any OpenAI-compatible server."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from askless.errors import InputError
from askless.integrations import replies
from askless.integrations.prompts import Prompt
from askless.logic.expression import Expression
from askless.logic.outcomes import Unknown
from askless.options import amount, within
from askless.redaction import credentials_sent, redact
from askless.runtime.calls.failures import http_status
from askless.runtime.calls.invoke import charge
from askless.runtime.checks import Check, Resource, ResourceOptions
from askless.runtime.limit import Limit
from askless.store.values import digest

if TYPE_CHECKING:
    from openai import AsyncOpenAI, OpenAI

__all__ = ["ReplyError", "judge", "score"]

_RETRIES = 4
_BYTES_IN_A_TOKEN = 4
_FRAMING_TOKENS = 16  # what a server puts around the messages
_REPLY_TOKENS = 8
_QUOTED_CHARACTERS = 300
_FINISHED = (None, "", "stop", "stop_sequence", "end_turn", "eos", "eos_token")
_RESERVED = {"messages", "n", "stream"}
_NO_EFFECT_ON_REPLY = {
    *("extra_headers", "metadata", "prompt_cache_key", "safety_identifier"),
    *("service_tier", "store", "timeout", "user"),
}


class ReplyError(ValueError):
    """A model's reply was not an answer: it was unclear, refused or cut off."""


def judge(
    client: "OpenAI | AsyncOpenAI",
    model: str,
    prompt: str,
    *,
    name: str,
    prices: tuple[float, float],
    system: str = "Answer with one word: yes or no.",
    limit: Limit | None = None,
    version: str | int | None = None,
    cache: bool = True,
    when: Expression | None = None,
    otherwise: bool | Unknown | None = None,
    always: bool = False,
    exact: bool = False,
    **request: Any,
) -> Check:
    """Make a check that asks a model a yes-or-no question about each item.

    Args:
        client: An `openai.OpenAI` or `openai.AsyncOpenAI`, for any compatible server.
        model: The model's name on that server.
        prompt: The question, with `{field}` for a field of the item or `{item}` for all of it.
        name: How rules, reports and the cache know it.
        prices: For a million input tokens and a million output tokens. With `(0, 0)`, its
            cost is its time.
        system: The system message. Empty text sends none.
        limit: A `Limit`, which is `Limit(retries=4)` by default. If it has retries, they
            replace the client's own.
        version: A new value discards cached replies, as a new server, model, prompt, system
            message or request option does by itself.
        cache, when, otherwise, always, exact: As for `askless.check`.
        request: Passed to `client.chat.completions.create`, as in `temperature=0, timeout=30`.

    Returns:
        A `Check`. It fails with `ReplyError` if a reply is not clearly yes or no.

    >>> from openai import OpenAI
    >>> judge(OpenAI(api_key="..."), "gpt-4o-mini", "Is this paper about search? {title}",
    ...       name="relevant", prices=(0.15, 0.60)).name
    'relevant'
    """
    reader = replies.yes_or_no, "yes or no"
    ask = _asker(client)(client, model, prompt, system, prices, limit, request, reader)
    options = ask.options(name, version, cache)
    return Check(ask, when=when, otherwise=otherwise, always=always, exact=exact, **options)


def score(
    client: "OpenAI | AsyncOpenAI",
    model: str,
    prompt: str,
    *,
    name: str,
    prices: tuple[float, float],
    scale: tuple[float, float] | None = None,
    system: str = "Answer with one number and nothing else.",
    limit: Limit | None = None,
    version: str | int | None = None,
    cache: bool = True,
    **request: Any,
) -> Resource:
    """Make a resource that asks a model for a number, which checks can then compare.

    Args:
        scale: The lowest and highest score that the prompt asks for. A reply on another scale
            fails. The other arguments are those of `judge`.

    Returns:
        A `Resource` whose value is a float: 7.0 for "7" or "7/10". It fails with `ReplyError`
        if a reply is not clearly one number.

    >>> from openai import OpenAI
    >>> from askless import check
    >>> clarity = score(OpenAI(api_key="..."), "gpt-4o-mini", "From 0 to 10, how clear? {item}",
    ...                 name="clarity", prices=(0.15, 0.60), scale=(0, 10))
    >>> clear = check(lambda item, clarity: clarity >= 7, name="clear", needs=[clarity])
    """
    wanted = "one number"
    if scale is not None:
        low, high = _pair(scale, "scale must be the lowest and highest score, as in (0, 10)")
        low = within(low, "The lowest score", -1e15, 1e15)
        scale = low, within(high, "The highest score", low, 1e15)
        wanted += f" from {scale[0]:g} to {scale[1]:g}"
    reader = functools.partial(replies.number, scale=scale), wanted
    ask = _asker(client)(client, model, prompt, system, prices, limit, request, reader)
    return Resource(ask, **ask.options(name, version, cache))


class _Asker:
    """One question to one model. Called with an item, it gives the answer and charges for it."""

    def __init__(
        self,
        client: Any,
        model: str,
        prompt: str,
        system: str,
        prices: tuple[float, float],
        limit: Limit | None,
        request: dict[str, Any],
        reader: tuple[Callable[[str], object], str],
    ) -> None:
        self._model, self._prompt, self._system = model, Prompt(prompt), system or ""
        self._read, self._wanted = reader
        self.askless_features = self._prompt.features
        self._api_key = getattr(client, "api_key", None)
        pair = _pair(prices, "prices must be for a million input and output tokens, as in (1, 4)")
        self._prices = [amount(price, "A price") / 1e6 for price in pair]
        self._limit = Limit(retries=_RETRIES) if limit is None else limit
        if getattr(self._limit, "retries", 0):  # Ours keep to the rate, and pause the other calls.
            client = client.with_options(max_retries=0)
        _check_request(client.chat.completions.create, request)
        self._create = functools.partial(client.chat.completions.create, model=model, **request)
        self._longest_reply = request.get("max_completion_tokens") or request.get("max_tokens")
        settings = {key: value for key, value in request.items() if key not in _NO_EFFECT_ON_REPLY}
        self._identity = [str(client.base_url), model, prompt, self._system, self._wanted, settings]

    def __call__(self, item: object) -> Any:
        text = self._prompt(item)
        with self._failures():
            return self._answer(text, self._create(messages=self._messages(text)))

    def options(self, name: str, version: str | int | None, cache: bool) -> ResourceOptions:
        """Those of the check or resource that calls this."""
        return {
            "name": name,
            "cost": self._estimate if any(self._prices) else None,
            "limit": self._limit,
            "version": f"{self._model} {digest([*self._identity, version]).hex()[:12]}",
            "key": self._prompt,
            "cache": cache,
        }

    def _messages(self, text: str) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self._system}] if self._system else []
        return [*system, {"role": "user", "content": text}]

    def _answer(self, text: str, response: Any) -> object:
        # The client does not validate a response, so any part of it may be missing.
        [choice, *_] = getattr(response, "choices", None) or [None]
        message, ending = getattr(choice, "message", None), getattr(choice, "finish_reason", None)
        reply = getattr(message, "content", None) or ""
        self._charge(getattr(response, "usage", None), text, str(reply))
        if message is None:
            raise ReplyError(f"The server's response has no reply in it: {_quote(response)}")
        if refusal := getattr(message, "refusal", None):
            raise ReplyError(f"{self._model} refused to answer: {_quote(refusal)}")
        if ending not in _FINISHED:
            fix = " Allow it more tokens, or ask for a shorter reply." * (ending == "length")
            raise ReplyError(f"{self._model} was cut off ({ending}) after {_quote(reply)}.{fix}")
        if not isinstance(reply, str) or (answer := self._read(reply)) is None:
            raise ReplyError(f"{self._model} did not reply with {self._wanted}: {_quote(reply)}")
        return answer

    def _estimate(self, item: object) -> float:
        tokens_out = self._longest_reply or _REPLY_TOKENS
        return self._cost(self._tokens_in(self._prompt(item)), tokens_out)

    def _charge(self, usage: object, text: str, reply: str) -> None:
        """By the server's count of tokens, or by ours where it gives none."""
        if any(self._prices):
            tokens_in = _count(usage, "prompt_tokens") or self._tokens_in(text)
            tokens_out = _count(usage, "completion_tokens") or _tokens(reply)
            # Some servers count a model's reasoning only in the total.
            tokens_out = max(tokens_out, _count(usage, "total_tokens") - tokens_in)
            charge(self._cost(tokens_in, tokens_out))

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """A request that ends in an HTTP error is not billed. Its error may quote the key."""
        try:
            yield
        except Exception as error:
            if any(self._prices) and http_status(error):
                charge(0)
            text = redact(str(error), [self._api_key, *credentials_sent(error)])
            if text != str(error):
                error.args = (text,)
                vars(error).update(message=text, body=None)
                raise error from None
            raise

    def _tokens_in(self, text: str) -> int:
        return _tokens(self._system + text) + _FRAMING_TOKENS

    def _cost(self, tokens_in: float, tokens_out: float) -> float:
        return tokens_in * self._prices[0] + tokens_out * self._prices[1]


class _AsyncAsker(_Asker):
    async def __call__(self, item: object) -> Any:
        text = self._prompt(item)
        with self._failures():
            return self._answer(text, await self._create(messages=self._messages(text)))


def _asker(client: Any) -> type[_Asker]:
    if not hasattr(client, "with_options"):
        raise TypeError(f"The client must be an openai.OpenAI() or AsyncOpenAI(), not {client!r}.")
    # `create` is wrapped in a plain function even where it is async, but `post` is not.
    return _AsyncAsker if inspect.iscoroutinefunction(client.post) else _Asker


def _check_request(create: Callable[..., Any], request: dict[str, Any]) -> None:
    """Refuse a wrong option now, and not once for every item."""
    allowed = inspect.signature(create).parameters.keys() - _RESERVED
    for option in request.keys() - allowed:
        raise TypeError(
            f"{option}= is not an option of a judge or a score, nor one that they can pass to "
            "chat.completions.create. Put a server's own options in extra_body=."
        )


def _pair(given: Any, requirement: str) -> tuple[Any, Any]:
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise InputError(f"{requirement}, not {given!r}.")
    return given[0], given[1]


def _count(usage: object, name: str) -> float:
    count = getattr(usage, name, None)
    return count if isinstance(count, int | float) and count > 0 else 0


def _tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // _BYTES_IN_A_TOKEN)


def _quote(reply: object) -> str:
    text = str(reply)
    return repr(text[:_QUOTED_CHARACTERS]) + "..." * (len(text) > _QUOTED_CHARACTERS)
