"""Inputs at fsspec URLs, such as s3://bucket/pages.jsonl."""

import re
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, cast

from askless.errors import InputError, describe, require
from askless.redaction import redact

_SCHEME = re.compile(r"[a-z][a-z0-9+_]+(://|::)", re.IGNORECASE)
_LOGIN = re.compile(r"(?<=://)[^/?]*@")
# Any other question mark is a wildcard.
_QUERY = re.compile(r"\?(?=[\w.%-]+=|[\w%-]{6,}(?:::|$)).*?(?=::|$)")


def is_url(location: str) -> bool:
    return bool(_SCHEME.match(location))


def path_of(location: str) -> Path:
    return cast(Path, Url(location)) if is_url(location) else Path(location)


class Url:
    """As much of `Path` as the readers use. Its text has no login or query, which may be secret.

    >>> print(Url("https://ann:pw@example.org/a.csv?sig=x9"))
    https://example.org/a.csv
    """

    def __init__(self, location: str) -> None:
        self._location = location
        self._name = PurePosixPath(str(self).partition("::")[0])
        self.name, self.suffix = self._name.name, self._name.suffix

    def __str__(self) -> str:
        text = _QUERY.sub("", self._location)
        return text if text.startswith("abfs") else _LOGIN.sub("", text)  # That is a container.

    def with_suffix(self, suffix: str) -> PurePosixPath:
        return self._name.with_suffix(suffix)

    def exists(self) -> bool:
        return bool(self._ask("exists"))

    def is_dir(self) -> bool:
        return bool(self._ask("isdir"))

    def is_file(self) -> bool:
        return bool(self._ask("isfile"))

    def open(self, mode: str) -> Any:
        return self._ask("open", mode)

    def stamp(self) -> str | None:
        """Changes whenever the file does. None if the server gives nothing that surely would."""
        self._ask("invalidate_cache")
        if not re.search("https?://", self._location, re.IGNORECASE):
            return str(self._ask("ukey"))
        details = self._ask("info")  # Here fsspec's key would be only the URL.
        tag = details.get("ETag")
        return f"{tag} {details['size']}" if tag and not tag.startswith("W/") else None

    def whole(self) -> str:
        """This URL, spelled as the text of those from `matches` and `files` is."""
        return str(Url(self._url_of(self._resolved[1])))

    def matches(self) -> list[str]:
        """The URLs of the files that this one matches as a pattern."""
        return self._urls_of_files(self._ask("glob", detail=True, bare=True))

    def files(self) -> list[str]:
        """The URLs of the files below this one."""
        return self._urls_of_files(self._ask("find", detail=True))

    @cached_property
    def _resolved(self) -> tuple[Any, str]:
        try:
            system, path = require("fsspec", "remote").url_to_fs(self._location)
        except (ValueError, ImportError) as error:
            raise InputError(f"{self}: {redact(str(error))}") from None
        return system, path

    def _urls_of_files(self, found: dict[str, dict[str, Any]]) -> list[str]:
        return [self._url_of(path) for path, info in found.items() if info["type"] == "file"]

    def _url_of(self, path: str) -> str:
        """The URL of another path in the same place, with this one's host, login and query."""
        own, link, outer = self._location.partition("::")  # as in zip://*.jsonl::pages.zip
        query = "".join(_QUERY.findall(own))
        system, pattern = self._resolved
        own, pattern = (_QUERY.sub("", each).rstrip("/") for each in (own, pattern))
        if pattern and own.endswith(pattern):
            url = own.removesuffix(pattern) + path
        else:
            url = system.unstrip_protocol(path) if pattern or link else f"{own}/{path.lstrip('/')}"
        return f"{url}{'' if _QUERY.search(url) else query}{link}{outer}"

    def _ask(self, method: str, *arguments: object, bare: bool = False, **options: object) -> Any:
        system, path = self._resolved
        path = _QUERY.sub("", path) if bare else path
        try:
            return getattr(system, method)(path, *arguments, **options)
        except Exception as error:  # Each back end has error types of its own.
            raise InputError(f"{self}: {describe(error)}") from None
