"""One question to one chat model: what is sent, and how the response becomes an answer."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any

from askless.integrations.llm.endpoint import LENGTH_OPTIONS, Endpoint, body_of
from askless.integrations.llm.images import Image
from askless.integrations.llm.prices import Tokens, field
from askless.integrations.llm.prompts import Parts, content_of
from askless.integrations.llm.replies import Form, unwrapped
from askless.runtime.calls.failures import http_status
from askless.runtime.limit import Limit
from askless.runtime.services import UNBOUNDED, TryAgain, tokens_in
from askless.store.reasons import Reasoned
from askless.store.values import digest

_FRAMING_TOKENS = 16  # what a server puts around the messages
_REPLY_TOKENS, _REASON_TOKENS = 8, 60
_ROOM_FOR_JSON = 32  # tokens
_QUOTED_CHARACTERS = 300
_FINISHED = (None, "", "stop", "stop_sequence", "end_turn", "eos", "eos_token")
_SHAPE_THE_REPLY = {"response_format", "logit_bias", "stop", "tools"}
_NOT_UNDERSTOOD = (400, 422, 501)
_OF_SCHEMAS = re.compile(r"response_format|schema|grammar", re.I)
_SMALLEST_CONTEXT = 500  # tokens
_WITH_REASON = (
    'Reply with only a JSON object that has two keys: "reason", one short sentence, and then '
    '"answer", which is {}.'
)


class ReplyError(ValueError, TryAgain):
    """A model's reply was not an answer: it was unclear, refused or cut off, as was its prompt."""

    tries = 0


class Asker(Endpoint):
    """Called with an item, it gives the answer and charges for it."""

    batch: int | None = None

    def __init__(
        self,
        client: Any,
        model: str,
        prompt: str,
        form: Form,
        system: str,
        reasons: bool,
        prices: Any,
        limit: Limit | None,
        request: dict[str, Any],
        discount: float,
    ) -> None:
        path = attrgetter("chat.completions")
        super().__init__(client, path, model, prompt, prices, limit, request, discount)
        self._form, self.gives_reasons, self.askless_choices = form, reasons, form.choices
        instruction = _WITH_REASON.format(form.wanted) if reasons else form.instruction
        self.system = f"{system}\n{instruction}".strip() if instruction else system
        self._wanted = self.system, form.wanted
        self._longest = next(filter(None, map(request.get, LENGTH_OPTIONS)), None)
        self.overrun = 1 if self._longest else UNBOUNDED
        has_room = (self._longest or _ROOM_FOR_JSON) >= _ROOM_FOR_JSON
        is_ours = has_room and _SHAPE_THE_REPLY.isdisjoint(request)
        self.has_structure: bool | None = None if is_ours else False
        """Whether the server takes a schema, once that is known."""
        self._schema_tokens = tokens_in(json.dumps(self._format()["json_schema"]["schema"]))
        self._unclear: set[bytes] = set()

    def __call__(self, item: object) -> Any:
        parts = self.prompt(item)
        for is_structured in self._ways():
            with self._trying(parts, is_structured):
                body = body_of(self._create(**self.request(parts, is_structured)))
                break
        return self.answer(body, parts)

    def request(self, parts: Parts, is_structured: bool) -> dict[str, Any]:
        system = self.system
        if self._unclear and digest(parts) in self._unclear and not self.gives_reasons:
            system = f"{system}\nReply with {self._form.wanted}, and nothing else.".strip()
        messages = [{"role": "system", "content": system}] if system else []
        request = {
            "model": self.model,
            "messages": [*messages, {"role": "user", "content": content_of(parts)}],
            **self._request,
        }
        return request | {"response_format": self._format()} if is_structured else request

    def answer(self, body: Any, parts: Parts) -> object:
        """Charges for a response, and reads it."""
        choice, guess = field(body, "choices", 0), self._guess(parts)
        reply, ending = (
            _text_of(field(choice, "message", "content")),
            field(choice, "finish_reason"),
        )
        used = self._charge(field(body, "usage"), Tokens(guess.input, tokens_in(reply)), guess)
        if field(choice, "message") is None:
            raise ReplyError(f"The server's response has no reply in it: {self._quote(body)}")
        if _SMALLEST_CONTEXT <= used.input < _fewest_tokens(parts):
            raise ReplyError(
                f"The prompt was truncated: the server read only {used.input:,} of about "
                f"{guess.input:,} tokens. Give {self.model} a longer context, or shorten the item."
            )
        if refusal := field(choice, "message", "refusal"):
            raise ReplyError(f"{self.model} refused to answer: {self._quote(refusal)}")
        is_meant = ending == "length" and (self._longest or _ROOM_FOR_JSON) <= _REPLY_TOKENS
        if ending not in _FINISHED and not (is_meant and self._form.is_whole(reply)):
            fix = " Allow it more tokens, or ask for a shorter reply." * (ending == "length")
            raise ReplyError(
                f"{self.model} was cut off ({ending}) after {self._quote(reply)}.{fix}"
            )
        text, reason = unwrapped(reply)
        if (answer := self._form.read(text)) is None:
            self._unclear.add(digest(parts))
            wanted = self._form.wanted[:_QUOTED_CHARACTERS]
            error = ReplyError(f"{self.model} did not reply with {wanted}: {self._quote(reply)}")
            error.tries = 1
            raise error
        return Reasoned(answer, reason) if self.gives_reasons else answer

    def _quote(self, reply: object) -> str:
        text = self.hidden(reply if isinstance(reply, str) else json.dumps(reply))
        return repr(text[:_QUOTED_CHARACTERS]) + "..." * (len(text) > _QUOTED_CHARACTERS)

    def _ways(self) -> list[bool]:
        return [True, False] if self.has_structure is None else [self.has_structure]

    @contextmanager
    def _trying(self, parts: Parts, is_structured: bool) -> Iterator[None]:
        """Servers refuse a schema in many words, so it is to blame if the request works without."""
        is_trial = is_structured and self.has_structure is not True
        try:
            with self._sending(self._guess(parts)):
                yield
        except Exception as error:
            is_filtered = getattr(error, "code", None) == "content_filter"
            is_suspect = http_status(error) in _NOT_UNDERSTOOD or _OF_SCHEMAS.search(str(error))
            if not (is_trial and is_suspect) or is_filtered:
                raise
        else:
            self.has_structure = self.has_structure or is_structured

    def _format(self) -> dict[str, Any]:
        """The reason comes first, so that it leads to the answer and is not made up for it."""
        fields = {"reason": {"type": "string"}} if self.gives_reasons else {}
        fields |= {"answer": self._form.schema}
        schema = {
            "type": "object",
            "properties": fields,
            "required": [*fields],
            "additionalProperties": False,
        }
        described = {"name": "answer", "strict": True, "schema": schema}
        return {"type": "json_schema", "json_schema": described}

    def _price(self, item: object) -> float:
        parts = self.prompt(item)
        if Image in map(type, parts):  # Providers count an image in very different ways.
            self.overrun = UNBOUNDED
        return self._prices.of(self._guess(parts))

    def _guess(self, parts: Parts) -> Tokens:
        given = super()._guess([self.system + "".join(e for e in parts if isinstance(e, str))])
        images = super()._guess([each for each in parts if not isinstance(each, str)])
        reply = self._longest or _REPLY_TOKENS + _REASON_TOKENS * self.gives_reasons
        schema = self._schema_tokens * (self.has_structure is not False)
        return Tokens(given.input + images.input + schema + _FRAMING_TOKENS, reply)


class AsyncAsker(Asker):
    async def __call__(self, item: object) -> Any:
        parts = self.prompt(item)
        for is_structured in self._ways():
            with self._trying(parts, is_structured):
                body = body_of(await self._create(**self.request(parts, is_structured)))
                break
        return self.answer(body, parts)


def _text_of(content: Any) -> str:
    """Some servers give a list of parts, with the reasoning in one of its own."""
    if isinstance(content, list):
        return "".join(str(field(e, "text")) for e in content if field(e, "type") == "text")
    return content if isinstance(content, str) else ""


def _fewest_tokens(parts: Parts) -> float:
    """That any tokenizer could make of a prompt."""
    text = re.sub(r"(\W)\1+", r"\1", "".join(each for each in parts if isinstance(each, str)))
    return max(0.9 * len(text.split()), 0.4 * tokens_in(text))
