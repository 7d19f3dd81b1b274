"""Checks and resources that ask a language model, on any OpenAI-compatible server."""

import re
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from askless.integrations.llm import replies
from askless.integrations.llm.asker import Asker, AsyncAsker, ReplyError
from askless.integrations.llm.batch_api import DISCOUNT, BatchApi
from askless.integrations.llm.embedder import AsyncEmbedder, Embedder
from askless.integrations.llm.endpoint import is_async
from askless.logic.expression import Expression
from askless.logic.outcomes import Unknown
from askless.runtime.checks import Check, Resource
from askless.runtime.limit import Limit

if TYPE_CHECKING:
    from openai import AsyncOpenAI, OpenAI

__all__ = ["ReplyError", "embed", "judge", "label", "score"]

_LARGEST_ROUND = 1_000_000
_QUEUED_OVERRUN = 4
_NEVER_REASON = re.compile(r"(ft:)?gpt-[34]")


def judge(
    client: "OpenAI | AsyncOpenAI",
    model: str,
    prompt: str,
    *,
    name: str | None = None,
    prices: tuple[float, ...] | None = None,
    system: str | None = None,
    reasons: bool = False,
    batch_api: bool = False,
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
        name: How rules, reports and the cache know it. By default it is made from the prompt.
        prices: For a million input and output tokens, and optionally for a million that are
            read from the provider's cache and written to it. By default they are looked up. With
            `(0, 0)`, its cost is its time.
        system: The system message, in place of "Answer with one word: yes or no."
        reasons: Ask for a short reason too, and keep it in `Decision.reasons`.
        batch_api: Buy through the provider's queue, at half of those prices.
        limit: A `Limit`, which is `Limit(retries=4)` by default.
        version: A new value discards cached replies, as a new server, model, prompt, system
            message or request option does by itself.
        cache, when, otherwise, always, exact: As for `askless.check`.
        request: Passed to `client.chat.completions.create`, as in `temperature=0, timeout=30`.

    Returns:
        A `Check`. It fails with `ReplyError` if a reply is twice not clearly yes or no.

    >>> from openai import OpenAI
    >>> judge(OpenAI(api_key="..."), "gpt-4o-mini", "Is this about search? {title}").name
    'is_this_about_search_2f6f'
    """
    ask = _asker(
        client,
        model,
        prompt,
        replies.YES_OR_NO,
        system,
        prices,
        limit,
        request,
        reasons=reasons,
        batch_api=batch_api,
    )
    guard: dict[str, Any] = {"when": when, "otherwise": otherwise, "always": always, "exact": exact}
    return Check(ask, batch=ask.batch, **guard, **ask.options(name, version, cache))


def label(
    client: "OpenAI | AsyncOpenAI",
    model: str,
    prompt: str,
    *,
    choices: Iterable[str | int] | Mapping[str, str],
    name: str | None = None,
    prices: tuple[float, ...] | None = None,
    system: str | None = None,
    reasons: bool = False,
    batch_api: bool = False,
    limit: Limit | None = None,
    version: str | int | None = None,
    cache: bool = True,
    **request: Any,
) -> Resource:
    """Make a resource that asks a model to choose a label, for a `Labeller` or for checks.

    Args:
        choices: The labels, or a mapping from each to what it means. They are added to the
            system message. The other arguments are those of `judge`.

    Returns:
        A `Resource` whose value is one of the choices, as you wrote it.
    """
    ask = _asker(
        client,
        model,
        prompt,
        replies.one_of(choices),
        system,
        prices,
        limit,
        request,
        reasons=reasons,
        batch_api=batch_api,
    )
    return Resource(ask, batch=ask.batch, **ask.options(name, version, cache))


def score(
    client: "OpenAI | AsyncOpenAI",
    model: str,
    prompt: str,
    *,
    scale: tuple[float, float] | None = None,
    name: str | None = None,
    prices: tuple[float, ...] | None = None,
    system: str | None = None,
    reasons: bool = False,
    batch_api: bool = False,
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
        A `Resource` whose value is a float: 7.0 for "7" or "7/10".

    >>> from openai import OpenAI
    >>> from askless import check
    >>> clarity = score(OpenAI(api_key="..."), "gpt-4o-mini", "From 0 to 10, how clear? {item}")
    >>> clear = check(lambda item, clarity: clarity >= 7, name="clear", needs=[clarity])
    """
    ask = _asker(
        client,
        model,
        prompt,
        replies.one_number(scale),
        system,
        prices,
        limit,
        request,
        reasons=reasons,
        batch_api=batch_api,
    )
    return Resource(ask, batch=ask.batch, **ask.options(name, version, cache))


def embed(
    client: "OpenAI | AsyncOpenAI",
    model: str,
    prompt: str = "{item}",
    *,
    name: str | None = None,
    prices: tuple[float, ...] | None = None,
    batch: int = 128,
    limit: Limit | None = None,
    version: str | int | None = None,
    cache: bool = True,
    **request: Any,
) -> Resource:
    """Make a resource that gives an embedding, to use as a feature.

    Args:
        prompt: What to embed, such as `"{title} {abstract}"`.
        batch: How many items go in one request.
        request: Passed to `client.embeddings.create`, as in `dimensions=256`. The other
            arguments are those of `judge`.

    Returns:
        A `Resource` whose value is an array of 32-bit floats.
    """
    kind = AsyncEmbedder if is_async(client) else Embedder
    embedder = kind(client, attrgetter("embeddings"), model, prompt, prices, limit, request)
    return Resource(embedder, batch=batch, **embedder.options(name, version, cache))


def _asker(
    client: Any,
    model: str,
    prompt: str,
    form: replies.Form,
    system: str | None,
    prices: Any,
    limit: Limit | None,
    request: dict[str, Any],
    *,
    reasons: bool,
    batch_api: bool,
) -> Asker:
    system = form.system * (not reasons) if system is None else system
    kind = AsyncAsker if is_async(client) and not batch_api else Asker
    discount = DISCOUNT if batch_api else 1
    ask = kind(client, model, prompt, form, system, reasons, prices, limit, request, discount)
    if batch_api:
        ask.queue, ask.batch = BatchApi(client, ask), _LARGEST_ROUND
        # A round commits much at once, and a slow start takes days, so both extremes are avoided.
        is_bounded = ask.overrun == 1 or _NEVER_REASON.match(model)
        ask.overrun = _QUEUED_OVERRUN if is_bounded else ask.overrun
    return ask
