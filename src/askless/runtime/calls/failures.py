"""Reads what HTTP clients put in their exceptions, without importing any of them."""

import math
import re
import time
from email.utils import mktime_tz, parsedate_tz

_TRANSIENT_CLASSES = {
    *("TimeoutError", "ConnectionError", "IncompleteRead"),  # Python
    "APIConnectionError",  # openai, anthropic
    *("TimeoutException", "NetworkError", "RemoteProtocolError"),  # httpx
    *("Timeout", "ChunkedEncodingError"),  # requests, which has a ConnectionError too
    *("ClientConnectionError", "ClientPayloadError"),  # aiohttp
}
_BAD_CERTIFICATES = {"SSLError", "ClientSSLError"}
_NEVER_SENT = {"ConnectTimeout", "ConnectError", "PoolTimeout", "ConnectionTimeoutError"}
_NEVER_SENT |= {"LocalProtocolError", "UnsupportedProtocol", "UnicodeEncodeError"}
# A 429 that no short wait will mend: an empty account, a daily quota, or a request over the limit.
_LASTING = re.compile(r"insufficient_quota|billing_\w+|Request too large|PerDay")
_WAIT = re.compile(
    r"(?:retryDelay\W+|(?:try again|retry) (?:in|after) )((?:[\d.]+ ?[a-z]+)+)", re.I
)
_SECONDS = {"ms": 0.001, "s": 1, "second": 1, "seconds": 1, "m": 60, "h": 3600}


def is_transient(error: BaseException) -> bool:
    """Whether the same call may well succeed later.

    >>> is_transient(ConnectionResetError()), is_transient(KeyError("title"))
    (True, False)
    """
    if (status := http_status(error)) == 429:
        return not _LASTING.search(_said(error))
    if status is not None:
        return status in (408, 409) or status >= 500
    names = {kind.__name__ for kind in type(error).__mro__}
    if "URLError" in names:
        return isinstance(getattr(error, "reason", None), TimeoutError | ConnectionError)
    return bool(names & _TRANSIENT_CLASSES) and not names & _BAD_CERTIFICATES


def may_be_billed(error: BaseException) -> bool:
    """A server does not bill a refusal, but it may well finish work that we stopped waiting for."""
    is_timeout = any("Timeout" in kind.__name__ for kind in type(error).__mro__)
    return is_timeout and not _was_never_sent(error)


def may_have_arrived(error: BaseException) -> bool:
    """Whether a request was sent, and then neither refused nor answered."""
    return is_transient(error) and not (http_status(error) or _was_never_sent(error))


def failed_to_connect(error: BaseException) -> bool:
    return type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout")


def http_status(error: BaseException) -> int | None:
    """The status with which a server refused a call, if one did."""
    for holder in (error, getattr(error, "response", None)):
        for name in ("status_code", "status"):
            status = getattr(holder, name, None)
            if isinstance(status, int) and 400 <= status < 600:
                return status
    return None


def retry_after(error: BaseException) -> float | None:
    """The seconds for which the server asked to be left alone, if it did."""
    headers = _headers(getattr(error, "response", None)) or _headers(error)
    if (milliseconds := _number(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    text = headers.get("retry-after", "")
    if (seconds := _number(text)) is not None:
        return seconds
    try:
        if date := parsedate_tz(text):
            return max(mktime_tz(date) - time.time(), 0.0)
        waits = (re.findall(r"([\d.]+) ?([a-z]+)", each) for each in _WAIT.findall(_said(error)))
        return max((sum(float(n) * _SECONDS[unit] for n, unit in e) for e in waits), default=None)
    except (ValueError, OverflowError, KeyError):
        return None


def client_retries(error: BaseException) -> int:
    """How often the client itself has repeated the request. Those of OpenAI and Anthropic say."""
    try:
        headers = _headers(getattr(error, "request", None))
    except RuntimeError:  # httpx raises this where an error has no request.
        return 0
    return int(_number(headers.get("x-stainless-retry-count", "")) or 0)


def _said(error: BaseException) -> str:
    return f"{error} {vars(error).get('code')} {vars(error).get('body')}"


def _was_never_sent(error: BaseException) -> bool:
    return any(type(each).__name__ in _NEVER_SENT for each in (error, error.__cause__))


def _headers(holder: object) -> dict[str, str]:
    items = getattr(getattr(holder, "headers", None), "items", tuple)
    return {str(name).lower(): str(value) for name, value in items()}


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None
