"""OpenAI's Batch API, as a queue for one question."""

import json
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any, TypeVar

from askless.errors import describe
from askless.integrations.llm.asker import Asker
from askless.integrations.llm.endpoint import ServerError, is_async
from askless.integrations.llm.prices import field
from askless.runtime.calls.failures import http_status, is_transient
from askless.runtime.calls.invoke import Result, invoke
from askless.runtime.services import NotSubmitted, QueueFull, TryAgain
from askless.store.database import StoreError

Returned = TypeVar("Returned")

DISCOUNT = 0.5

_PATH = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 60.0
_HOUR, _DAY = 3600, 86_400
_KEPT_FOR = 29 * _DAY
_GRACE = 15.0  # seconds
_MOST_REFUSALS = 30
_ATTEMPTS = 4
_NOT_IN_THE_BODY = ("extra_headers", "extra_query", "timeout")


class NotAnswered(TryAgain):
    """The queue ran out of time for a request, or met a passing fault."""

    tries = 2


class BatchApi:
    most_requests, most_bytes = 50_000, 195_000_000

    def __init__(self, client: Any, asker: Asker) -> None:
        self._client, self._asker = _blocking(client), asker
        self._refusals = 0

    def line(self, name: str, item: Any) -> bytes:
        asker = self._asker
        request = asker.request(asker.prompt(item), asker.has_structure is not False)
        body = {key: value for key, value in request.items() if key not in _NOT_IN_THE_BODY}
        body |= body.pop("extra_body", None) or {}
        line = {"custom_id": name, "method": "POST", "url": _PATH, "body": body}
        return json.dumps(line, ensure_ascii=False).encode() + b"\n"

    def submit(self, lines: IO[bytes], token: str) -> str:
        """One that seems to fail may have arrived, so it is looked for before it is repeated."""
        with self._explained(NotSubmitted):
            file = self._client.files.create(
                file=(f"askless-{token}.jsonl", lines), purpose="batch"
            )
        create = partial(
            self._client.with_options(max_retries=0).batches.create,
            input_file_id=file.id,
            endpoint=_PATH,
            completion_window="24h",
            metadata={"askless": token},
        )
        for _ in range(_ATTEMPTS):
            try:
                return str(create().id)
            except Exception as error:
                failure = error
            if not is_transient(failure):
                break
            if found := self.find(token, time.time()):
                return found
        self._delete(file.id)
        with self._explained(NotSubmitted):
            raise failure

    def find(self, token: str, since: float) -> str | None:
        """A recent one may still be on its way."""
        end = time.time() + _GRACE * (time.time() - since < _HOUR)
        with self._explained(StoreError):
            while True:
                for batch in self._client.batches.list(limit=100):  # The newest come first.
                    if field(batch.metadata, "askless") == token:
                        return str(batch.id)
                    if batch.created_at < since - _DAY:
                        break
                if time.time() >= end:
                    return None
                time.sleep(_GRACE / 10)

    def collect(
        self, submission: str, items: Mapping[str, Any]
    ) -> Generator[float, None, tuple[dict[str, Result], Exception]]:
        retrieve, pause = partial(self._client.batches.retrieve, submission), _FIRST_PAUSE
        fix = (
            f"To collect {submission}, run again with the key that submitted it. "
            "To give it up, use askless cache --drop."
        )
        with self._explained(StoreError, fix):
            while (batch := (yield from self._patiently(retrieve))).status not in _ENDED:
                counts = batch.request_counts
                done = f", {counts.completed:,} of {counts.total:,} done" if counts else ""
                self._asker.status = f"{submission} is {batch.status}{done}"
                yield (pause := min(1.3 * pause, _LONGEST_PAUSE))
            lines = []
            for file in filter(None, (batch.output_file_id, batch.error_file_id)):
                lines += yield from self._patiently(partial(self._lines, file, batch.created_at))
        self._delete(batch.input_file_id)
        otherwise = self._cause(batch)
        self._refusals = (self._refusals + 1) * isinstance(otherwise, QueueFull)
        if self._refusals > _MOST_REFUSALS:
            otherwise = RuntimeError(str(otherwise))
        elif self._refusals:
            self._asker.status = "the queue is full"
            yield min(_FIRST_PAUSE * 2**self._refusals, 10 * _LONGEST_PAUSE)
        self._asker.status = ""
        results = {each["custom_id"]: self._result(each, items) for each in lines}
        return {name: each for name, each in results.items() if each}, otherwise

    def _lines(self, file: str, created: float) -> list[Any]:
        """One that is damaged counts as a request that was not answered."""
        try:
            texts = self._client.files.content(file).content.splitlines()
        except Exception as error:
            if http_status(error) != 404 or time.time() - created < _KEPT_FOR:
                raise
            return []
        lines = []
        for text in texts:
            with suppress(ValueError):
                lines.append(json.loads(text))
        return [line for line in lines if field(line, "custom_id")]

    def _result(self, line: Any, items: Mapping[str, Any]) -> Result | None:
        """None for a request that was never run, because its batch expired or was cancelled."""
        status, body = field(line, "response", "status_code"), field(line, "response", "body")
        asker, name = self._asker, line["custom_id"]
        if status == 200:
            asker.has_structure = asker.has_structure is not False
            return invoke(
                lambda: asker.answer(body, asker.prompt(items[name]) if name in items else []), []
            )
        if field(line, "error", "code") in ("batch_expired", "batch_cancelled"):
            return None
        text = asker.hidden(str(field(body, "error") or field(line, "error")))
        error: Exception = ServerError(text, status)
        if not asker.has_structure and "response_format" in text:
            asker.has_structure, error = False, NotAnswered(str(error))
        elif is_transient(error):
            error = NotAnswered(str(error))
        return Result(error=error, seconds=0.0, charged=0.0)

    def _cause(self, batch: Any) -> Exception:
        """Of the requests that have no result."""
        errors = (batch.errors and batch.errors.data) or []
        text = f"The batch {batch.id} ended as {batch.status} before this request was answered."
        text = self._asker.hidden(" ".join([text, *(str(each.message) for each in errors[:1])]))
        if any(each.code == "token_limit_exceeded" for each in errors):
            return QueueFull(text)
        return NotAnswered(text) if batch.status in ("expired", "completed") else RuntimeError(text)

    def _delete(self, file: str) -> None:
        """It holds the user's items, and the provider would keep it."""
        with suppress(Exception):
            self._client.with_options(max_retries=0).files.delete(file)

    def _patiently(self, request: Callable[[], Returned]) -> Generator[float, None, Returned]:
        """A wait of hours must outlast a network's bad minutes."""
        pause = _FIRST_PAUSE
        while True:
            try:
                return request()
            except Exception as error:
                if not is_transient(error):
                    raise
                self._asker.status = f"the queue cannot be reached ({type(error).__name__})"
            yield (pause := min(2 * pause, _LONGEST_PAUSE))

    @contextmanager
    def _explained(self, kind: type[StoreError], fix: str = "") -> Iterator[None]:
        """No one item is to blame."""
        try:
            yield
        except Exception as error:
            if not fix and http_status(error) in (404, 405, 501):
                fix = "If this server has none, leave out batch_api."
            cause = self._asker.hidden(describe(error)).rstrip(".")
            raise kind(f"The Batch API failed: {cause}. {fix}".strip()) from None


def _blocking(client: Any) -> Any:
    """The queue needs few requests, and no event loop."""
    import openai

    if not is_async(client):
        return client
    if type(client) is not openai.AsyncOpenAI:
        raise TypeError("With batch_api=True, give a client that is not async.")
    return openai.OpenAI(
        api_key=client.api_key,
        base_url=client.base_url,
        organization=client.organization,
        project=client.project,
        default_headers=client._custom_headers,
        default_query=client._custom_query,
    )
