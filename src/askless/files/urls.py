"""Inputs at fsspec URLs, such as s3://bucket/pages.jsonl."""

import re
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from askless.errors import InputError, describe, require

_SCHEME = re.compile(r"[a-z][a-z0-9+_]+(://|::)", re.IGNORECASE)


def is_url(location: str) -> bool:
    return bool(_SCHEME.match(location))


class Url:
    """As much of `Path` as the readers use."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._name = PurePosixPath(location.partition("::")[0].partition("?")[0])
        self.name, self.suffix = self._name.name, self._name.suffix

    def __str__(self) -> str:
        return self._location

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

    def stamp(self) -> str:
        """Changes whenever the file does."""
        return str(self._ask("ukey"))

    def whole(self) -> str:
        """This URL, spelled as those of `matches` and `files` are."""
        return self._url_of(self._resolved[1])

    def matches(self) -> list[str]:
        """The URLs of the files that this one matches as a pattern."""
        return self._urls_of_files(self._ask("glob", detail=True))

    def files(self) -> list[str]:
        """The URLs of the files below this one."""
        return self._urls_of_files(self._ask("find", detail=True))

    @cached_property
    def _resolved(self) -> tuple[Any, str]:
        try:
            system, path = require("fsspec", "remote").url_to_fs(self._location)
        except (ValueError, ImportError) as error:
            raise InputError(f"{self}: {error}") from error
        return system, path

    def _urls_of_files(self, found: dict[str, dict[str, Any]]) -> list[str]:
        return [self._url_of(path) for path, info in found.items() if info["type"] == "file"]

    def _url_of(self, path: str) -> str:
        _, link, outer = self._location.partition("::")  # as in zip://*.jsonl::pages.zip
        return f"{self._resolved[0].unstrip_protocol(path)}{link}{outer}"

    def _ask(self, method: str, *arguments: object, **options: object) -> Any:
        system, path = self._resolved
        try:
            return getattr(system, method)(path, *arguments, **options)
        except Exception as error:  # Each back end has error types of its own.
            raise InputError(f"{self}: {describe(error)}") from error
