"""OpenAI's Batch API, as a queue for one question."""

import json
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any, TypeVar

from askless.errors import InputError, describe
from askless.integrations.llm.asker import Asker
from askless.integrations.llm.endpoint import ServerError, is_async
from askless.integrations.llm.prices import field
from askless.redaction import redact
from askless.runtime.calls.failures import http_status, is_transient
from askless.runtime.calls.invoke import Result, invoke
from askless.runtime.services import QueueFull, TryAgain
from askless.store.database import StoreError

Returned = TypeVar("Returned")

DISCOUNT = 0.5

_PATH = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 60.0
_CLOCK_ERROR = 86_400
_ATTEMPTS = 4
_NOT_IN_THE_BODY = ("extra_headers", "extra_query", "timeout")


class NotAnswered(TryAgain):
    """The queue ran out of time for a request, or met a passing fault."""

    tries = 2


class BatchApi:
    most_requests, most_bytes = 50_000, 195_000_000

    def __init__(self, client: Any, asker: Asker) -> None:
        self._client, self._asker = _blocking(client), asker

    def line(self, name: str, item: Any) -> bytes:
        asker = self._asker
        request = asker.request(asker.prompt(item), asker.has_structure is not False)
        body = {key: value for key, value in request.items() if key not in _NOT_IN_THE_BODY}
        body |= body.pop("extra_body", None) or {}
        line = {"custom_id": name, "method": "POST", "url": _PATH, "body": body}
        return json.dumps(line, ensure_ascii=False).encode() + b"\n"

    def submit(self, lines: IO[bytes], token: str) -> str:
        """One that seems to fail may have arrived, so it is looked for before it is repeated."""
        with self._explained():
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
            for attempt in range(1, _ATTEMPTS):
                try:
                    return str(create().id)
                except Exception as error:
                    if not is_transient(error):
                        raise
                time.sleep(_FIRST_PAUSE * 8**attempt)
                if found := self.find(token, time.time()):
                    return found
            return str(create().id)

    def find(self, token: str, since: float) -> str | None:
        with self._explained():
            for batch in self._client.batches.list(limit=100):  # The newest come first.
                if field(batch.metadata, "askless") == token:
                    return str(batch.id)
                if batch.created_at < since - _CLOCK_ERROR:
                    break
        return None

    def collect(
        self, submission: str
    ) -> Generator[float, None, tuple[dict[str, Result], Exception]]:
        retrieve, pause = partial(self._client.batches.retrieve, submission), _FIRST_PAUSE
        with self._explained(submission):
            while (batch := (yield from _patiently(retrieve))).status not in _ENDED:
                yield (pause := min(1.3 * pause, _LONGEST_PAUSE))
            lines = []
            for file in filter(None, (batch.output_file_id, batch.error_file_id)):
                lines += yield from _patiently(partial(self._lines, file))
        otherwise = self._cause(batch)
        results = {each["custom_id"]: self._result(each) for each in map(json.loads, lines)}
        with suppress(Exception):  # It holds the user's items, and the provider would keep it.
            self._client.with_options(max_retries=0).files.delete(batch.input_file_id)
        return {name: each for name, each in results.items() if each}, otherwise

    def _lines(self, file: str) -> list[bytes]:
        """The provider keeps them for 30 days."""
        try:
            return [*filter(bytes.strip, self._client.files.content(file).content.splitlines())]
        except Exception as error:
            if http_status(error) != 404:
                raise
        return []

    def _result(self, line: Any) -> Result | None:
        """None for a request that was never run, because its batch expired or was cancelled."""
        status, body = field(line, "response", "status_code"), field(line, "response", "body")
        if status == 200:
            self._asker.has_structure = self._asker.has_structure is not False
            return invoke(self._asker.answer, [body, []])
        if field(line, "error", "code") in ("batch_expired", "batch_cancelled"):
            return None
        error: Exception = ServerError(redact(str(field(body, "error") or line["error"])), status)
        if status == 400 and not self._asker.has_structure and "response_format" in str(error):
            self._asker.has_structure, error = False, NotAnswered(str(error))
        elif is_transient(error):
            error = NotAnswered(str(error))
        return Result(error=error, seconds=0.0, charged=0.0)

    def _cause(self, batch: Any) -> Exception:
        """Of the requests that have no result."""
        errors = (batch.errors and batch.errors.data) or []
        text = f"The batch {batch.id} ended as {batch.status} before this request was answered."
        text = redact(" ".join([text, *(str(each.message) for each in errors[:1])]))
        if any(each.code == "token_limit_exceeded" for each in errors):
            return QueueFull(text)
        return NotAnswered(text) if batch.status in ("expired", "completed") else RuntimeError(text)

    @contextmanager
    def _explained(self, submission: str = "") -> Iterator[None]:
        """No one item is to blame, and what was submitted stays on record."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            cause = redact(describe(error), [self._client.api_key]).rstrip(".")
            fix = (
                f"Run again, with the key that submitted it, to collect the batch {submission}. "
                "To give it up, use askless cache --drop."
                if submission
                else "If this server has none, leave out batch_api."
            )
            raise StoreError(f"The Batch API failed: {cause}. {fix}") from None


def _patiently(request: Callable[[], Returned]) -> Generator[float, None, Returned]:
    """A wait of hours must outlast a network's bad minutes."""
    pause = _FIRST_PAUSE
    while True:
        try:
            return request()
        except Exception as error:
            if not is_transient(error):
                raise
        yield (pause := min(2 * pause, _LONGEST_PAUSE))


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
