"""Keeps secrets: takes credentials out of text that will be shown or kept."""

import os
import re
from collections.abc import Iterable

HIDDEN = "[hidden]"
PRIVATE = 0o600
"""The mode of askless's own files, which quote results and so, perhaps, private inputs."""

_SHORTEST = 8  # Anything shorter is as likely to be an ordinary word.
_SECRET_NAME = re.compile(r"(api_?|_)key$|token$|secret|passw(or)?d|authorization", re.IGNORECASE)
_IN_URL = re.compile(r"(?<=://)[^/\s@]++(?=@)|(?<=[?&])(?!api-version)[\w.-]++=[^\s&'\")]*")
_ABOUT_CREDENTIALS = re.compile(
    r"\b(40[13]|keys?|token|secret|password|bearer|denied|forbidden)\b|api.?key|credential|authenti|authori",
    re.IGNORECASE,
)
_LONG_WORD = re.compile(r"[\w*+~./-]{16,}=*", re.ASCII)
_JUMBLED = re.compile(r"[a-z][A-Z]{4}")
_KEY = re.compile(r"\b(sk-|pplx-|xai-|gsk_|hf_|AIza)[\w*-]{8,}", re.ASCII)


def is_credential(name: str, value: str) -> bool:
    """Whether a variable holds one.

    >>> is_credential("API_KEY", "9f8e7d6c5b4a39281706"), is_credential("SORT_KEY", "title")
    (True, False)
    """
    is_named = is_secret_name(name) or name.lower().rpartition(".")[2] == "key"
    return is_named and redact(f"key: {value}").endswith(HIDDEN)


def redact(text: str, secrets: Iterable[object] = ()) -> str:
    """Hides the `secrets`, those in the environment, and whatever looks like a credential.

    >>> redact("401: the key 9f8e7d6c5b4a39281706 was revoked")
    '401: the key [hidden] was revoked'
    >>> redact("Not found: https://ann:pw@example.org/a.csv?sig=x9")
    'Not found: https://[hidden]@example.org/a.csv?[hidden]'
    """
    for secret in [*secrets, *(os.environ[name] for name in filter(is_secret_name, os.environ))]:
        if isinstance(secret, str) and len(secret) >= _SHORTEST:
            text = text.replace(secret, HIDDEN)
    text = _KEY.sub(HIDDEN, redact_urls(text))
    return _LONG_WORD.sub(_unless_word, text) if _ABOUT_CREDENTIALS.search(text) else text


def redact_urls(text: str) -> str:
    """Hides their logins and queries."""
    return _IN_URL.sub(HIDDEN, text)


def credentials_sent(error: BaseException) -> list[str]:
    """Those in the headers of the request that an HTTP client's exception holds."""
    held = vars(error)
    request = held.get("request") or held.get("_request") or held.get("request_info")
    headers = getattr(request, "headers", None) or {}
    return [
        word for name in headers if is_secret_name(str(name)) for word in str(headers[name]).split()
    ]


def is_secret_name(name: str) -> bool:
    """Whether a variable or a header is named as one that holds a credential."""
    return bool(_SECRET_NAME.search(name.replace("-", "_")))


def _unless_word(match: re.Match[str]) -> str:
    """A key has a long random stretch, whereas a model's name such as gpt-4o-mini has none."""
    stretches = re.findall(r"[A-Za-z\d*]{10,}", match[0])
    is_word = all(
        each.isdigit() or (each.isalpha() and not _JUMBLED.search(each)) for each in stretches
    )
    return match[0] if is_word else HIDDEN + "." * match[0].endswith(".")
