"""What every request to a model shares: its prompt, price, limit and identity, and its failures."""

import inspect
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from askless.errors import InputError
from askless.integrations.llm.images import Image
from askless.integrations.llm.prices import Prices, Tokens, field, tokens_used
from askless.integrations.llm.prompts import Parts, Prompt
from askless.options import whole
from askless.redaction import credentials_sent, is_secret_name, redact
from askless.runtime.calls.failures import failed_to_connect, may_have_arrived
from askless.runtime.calls.invoke import charge
from askless.runtime.checks import ResourceOptions
from askless.runtime.limit import Limit
from askless.runtime.services import Service, tokens_in
from askless.store.values import digest

LENGTH_OPTIONS = "max_completion_tokens", "max_tokens"

_RETRIES = 4
_IMAGE_TOKENS = 1000
_NAME_WORDS = 5
_RESERVED = {"messages", "input", "n", "stream", "encoding_format"}
_NO_EFFECT_ON_REPLY = {
    *("extra_headers", "metadata", "prompt_cache_key", "safety_identifier"),
    *("service_tier", "store", "timeout", "user"),
}
_FOR_ROUTING = re.compile(r"model|deployment|virtual")
_FOR_RECORDS = re.compile(
    r"\b(referr?er|title|user|trace\w*|request|correlation|idempotency|session|property|version)\b"
)


class ServerError(Exception):
    """A failure that came in the body of a response, and not as its status."""

    def __init__(self, body: Any, status: Any = None) -> None:
        super().__init__(f"The server answered with an error: {body}")
        status = str(status or field(body, "code"))
        self.body, self.status_code = body, int(status) if status.isdigit() else None


class Endpoint(Service):
    """`path` leads from the client to the part of it that has `create`."""

    _kind: tuple[str, ...] = ()
    """The first word of its default name, if any."""
    _wanted: tuple[str, ...]
    """What it asks for, beside its prompt."""

    def __init__(
        self,
        client: Any,
        path: Callable[[Any], Any],
        model: str,
        prompt: str,
        prices: Any,
        limit: Limit | None,
        request: dict[str, Any],
        discount: float = 1,
    ) -> None:
        _check_request(path(client).create, request)
        self.model, self.prompt, self._request = model, Prompt(prompt), request
        self.askless_features = self.prompt.features
        self._url, self._api_key = str(client.base_url), getattr(client, "api_key", None)
        self._prices = Prices(prices, model, self._url, request.get("service_tier"), discount)
        self.currency = "$" * (prices is None)  # The table is in dollars.
        self._limit = Limit(retries=_RETRIES) if limit is None else limit
        # The client's own retries would be unseen, and so unpaced and uncounted.
        self.retries = client.max_retries
        self._create = path(client.with_options(max_retries=0)).with_raw_response.create
        self._settings = {k: v for k, v in request.items() if k not in _NO_EFFECT_ON_REPLY}
        if routing := _routing(client, request):
            self._settings["routing"] = routing

    def __str__(self) -> str:
        return f"{self.model}: {self.prompt.template}"

    def options(self, name: str | None, version: str | int | None, cache: bool) -> ResourceOptions:
        """Those of the check or resource that calls this."""
        if self.queue and not cache:
            raise InputError("batch_api keeps what it submits in the cache. Drop cache=False.")

        def identity(settings: Mapping[str, Any]) -> str:
            parts = [self._url, self.model, self.prompt.template, *self._wanted, settings, version]
            return f"{self.model} {digest(parts).hex()[:12]}"

        lasting = {k: v for k, v in self._settings.items() if k not in LENGTH_OPTIONS}
        self.lasting_version = identity(lasting)
        words = [*self._kind, *re.findall(r"\w+", self.prompt.wording.lower())[:_NAME_WORDS]]
        mark = digest([self.model, self.prompt.template, *self._wanted]).hex()[:4]
        return {
            "name": "_".join([*(word[:20] for word in words or ["question"]), mark])
            if name is None
            else name,
            "cost": None if self._prices.is_free else self._price,
            "limit": self._limit,
            "version": identity(self._settings),
            "key": self.prompt.key,
            "cache": cache,
        }

    def tokens(self, given: Any) -> float:
        return sum(self._guess(self.prompt(given)))

    def hidden(self, text: str) -> str:
        """A server's words may quote the key."""
        return redact(text, [self._api_key])

    def _guess(self, parts: Parts) -> Tokens:
        sizes = (_IMAGE_TOKENS if isinstance(each, Image) else tokens_in(each) for each in parts)
        return Tokens(sum(sizes))

    def _price(self, item: object) -> float:
        return self._prices.of(self._guess(self.prompt(item)))

    def _charge(self, usage: Any, guess: Tokens, allowed: Tokens) -> Tokens:
        """`allowed` are the tokens that the limit was told of."""
        tokens = tokens_used(usage, guess)
        if (cost := self._prices.billed(usage, tokens)) or not self._prices.is_free:
            charge(cost)
        self._limit._tokens.take(max(tokens.input + tokens.output - sum(allowed), 0))
        return tokens

    @contextmanager
    def _sending(self, guess: Tokens) -> Iterator[None]:
        """A request that fails is free, unless it may have been served. It may quote the key."""
        try:
            yield
        except Exception as error:
            if not (self._prices.is_free or may_have_arrived(error)):
                is_filtered = field(getattr(error, "body", None), "code") == "content_filter"
                charge(self._prices.of(Tokens(guess.input)) * is_filtered)  # Azure bills for that.
            hide = partial(redact, secrets=[self._api_key, *credentials_sent(error)])
            if failed_to_connect(error):  # No item is to blame.
                server, cause = urlsplit(self._url).netloc.rpartition("@")[2], error.__cause__
                vars(error)["askless_outage"] = hide(f"{server} cannot be reached ({cause!r}).")
            body = vars(error).get("body")
            is_bare = body and re.fullmatch(r"Error code: \d+", str(error))  # As for Gemini's.
            if (text := hide(str(error) + f" - {body}" * bool(is_bare))) != str(error):
                error.args = (text,)
                vars(error).update(message=text, body=hide(str(body)))
                raise error from None
            raise


def body_of(response: Any) -> Any:
    """Some servers report a failure under the status 200."""
    try:
        body = json.loads(response.content)
    except ValueError:
        return response.text
    if error := field(body, "error") or field(body, "choices", 0, "error"):
        raise ServerError(error)
    return body


def is_async(client: Any) -> bool:
    if not hasattr(client, "with_options"):
        raise TypeError(f"The client must be an openai.OpenAI() or AsyncOpenAI(), not {client!r}.")
    # `create` is wrapped in a plain function even where it is async, but `post` is not.
    return inspect.iscoroutinefunction(client.post)


def _routing(client: Any, request: Mapping[str, Any]) -> dict[str, str]:
    """The headers and the query with which a gateway could choose another model."""
    given = {
        **getattr(client, "_custom_headers", {}),
        **getattr(client, "_custom_query", {}),
        **(request.get("extra_headers") or {}),
    }
    return {
        name.lower(): value
        for name, value in given.items()
        if isinstance(value, str) and _may_route(name.lower())
    }


def _may_route(name: str) -> bool:
    return bool(_FOR_ROUTING.search(name)) or not (
        is_secret_name(name) or _FOR_RECORDS.search(name)
    )


def _check_request(create: Callable[..., Any], request: Mapping[str, Any]) -> None:
    """Refuse a wrong option now, and not once for every item."""
    for option in request.keys() - (inspect.signature(create).parameters.keys() - _RESERVED):
        raise TypeError(
            f"{option}= is not an option of askless, nor one that it can pass to the client's "
            "create. Put a server's own options in extra_body=."
        )
    for option in request.keys() & LENGTH_OPTIONS:
        if request[option]:
            whole(request[option], option)
    if isinstance(request.get("response_format"), type):
        raise TypeError(
            "response_format= cannot be a class, since askless asks for a structure of its own. "
            "Leave it out. For an explanation too, give reasons=True."
        )
