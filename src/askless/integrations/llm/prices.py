"""What a provider bills for a request."""

from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, NamedTuple

from askless.errors import InputError, require
from askless.options import amount

_MILLION = 1e6


class Tokens(NamedTuple):
    """Those that were read from the provider's cache, or written to it, are among the `input`."""

    input: int
    output: int = 0
    read: int = 0
    written: int = 0


class Prices:
    """Those that are given, or else those of the `genai-prices` table, which is never fetched."""

    def __init__(self, given: Any, model: str, url: str, tier: Any, discount: float = 1) -> None:
        self._given, self._discount = None if given is None else _checked(given), discount
        self.is_free = self._given is not None and not any(self._given)
        self._listed, self._as_listed = None, lru_cache(8192)(self._from_table)
        if given is None or (not self.is_free and find_spec("genai_prices")):
            self._listed = _listed(model, url, tier)
        if given is None and self._listed is None:
            raise InputError(
                f'The price of "{model}" is not known. Check its name, or give its prices for a '
                "million input and output tokens, as in prices=(0.15, 0.6) or --prices 0.15,0.6. "
                "For a model of your own, give 0 for both."
            )

    def of(self, tokens: Tokens) -> float:
        if self._given is None:
            return self._discount * self._as_listed(tokens)
        for_input, for_output, *for_cache = self._given
        cost = tokens.input * for_input
        if for_cache:
            parts = zip(tokens[2:], for_cache, strict=False)
            cost += sum(count * (price - for_input) for count, price in parts)
        elif self._listed and any(tokens[2:]):  # The table still knows the discount.
            cached, plain = tokens._replace(output=0), Tokens(tokens.input)
            cost *= self._as_listed(cached) / self._as_listed(plain)
        return self._discount * (cost + tokens.output * for_output) / _MILLION

    def billed(self, usage: Any, tokens: Tokens) -> float:
        """OpenRouter states its charge. With the user's own key, the model's maker adds one."""
        stated = field(usage, "cost")
        if not isinstance(stated, int | float) or stated < 0:
            return self.of(tokens)
        upstream = number(usage, "cost_details", "upstream_inference_cost")
        return stated + upstream * (field(usage, "is_byok") is True)

    def _from_table(self, tokens: Tokens) -> float:
        """It takes a fifth as long as the request does, and the same counts keep coming."""
        from genai_prices import Usage

        assert self._listed is not None
        usage = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.read,
            cache_write_tokens=tokens.written,
        )
        return float(self._listed.calc_price(usage)["total_price"])


def tokens_used(usage: Any, guess: Tokens) -> Tokens:
    """By the server's count, or by ours where it gives none."""
    given = int(number(usage, "prompt_tokens")) or guess.input
    # Some servers count a model's reasoning only in the total.
    output = max(
        number(usage, "completion_tokens") or guess.output, number(usage, "total_tokens") - given
    )
    read = number(usage, "prompt_tokens_details", "cached_tokens") or number(
        usage, "prompt_cache_hit_tokens"
    )
    written = number(usage, "prompt_tokens_details", "cache_write_tokens")
    return Tokens(max(given, int(read + written)), int(output), int(read), int(written))


def field(body: Any, *path: str | int) -> Any:
    """A part of a response, any of which may be missing."""
    try:
        for step in path:
            body = body[step]
    except (LookupError, TypeError):
        return None
    return body


def number(body: Any, *path: str) -> float:
    found = field(body, *path)
    return found if isinstance(found, int | float) and found > 0 else 0


def _checked(given: Any) -> list[float]:
    if not isinstance(given, tuple | list) or not 2 <= len(given) <= 4:
        raise InputError(
            f"prices must be for a million input and output tokens, as in (1, 4), not {given!r}."
        )
    return [amount(price, "A price") for price in given]


def _listed(model: str, url: str, tier: Any) -> Any:
    """Behind an address that the table does not know, as of a proxy, it goes by the name."""
    table = require("genai_prices", "llm")
    context = {"service_tier": tier} if isinstance(tier, str) else None
    try:
        providers = [table.data_snapshot.get_snapshot().find_provider(None, None, url).id]
    except LookupError:
        providers = [] if "/" in model else [None, "openai"]  # With a slash, it may be one's own.
    for provider in providers:
        with suppress(LookupError):
            usage = table.Usage(input_tokens=1)
            found = table.calc_price(usage, model, provider_id=provider, price_context=context)
            return found.model_price if found.input_price else None
    return None
