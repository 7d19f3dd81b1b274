"""Spells a simple value the same way in every process and every version of Python."""

import hashlib
import json
import re
import sys
from collections import ChainMap, UserDict, defaultdict, deque
from collections.abc import Iterable, KeysView, ValuesView
from configparser import RawConfigParser
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum, EnumType
from inspect import getattr_static
from numbers import Number
from operator import attrgetter, itemgetter, methodcaller
from pathlib import PurePath
from types import MappingProxyType
from typing import Any

import numpy as np

from askless.redaction import is_credential
from askless.runtime.edits.source import nested_code

_KNOWN_BY_TEXT = (Number, np.generic, bytes, date, time, timedelta, PurePath, range, type(None))
_GETTERS = (attrgetter, itemgetter, methodcaller)
_LARGE = 1000  # entries, past which it pays to spell them in C


def spelling(name: str, value: Any) -> str | None:
    """None for a value that must be taken apart, or that is known only by its type."""
    if isinstance(value, str):  # A new API key asks no new question.
        return "" if is_credential(name, value) else repr(str(value))
    if isinstance(value, (*_KNOWN_BY_TEXT, *_GETTERS)):
        return str(value)
    if isinstance(value, re.Pattern):
        return repr((value.pattern, value.flags))
    if isinstance(value, list | tuple | dict | set | frozenset) and len(value) > _LARGE:
        with suppress(TypeError, ValueError):
            return json.dumps(value, sort_keys=True, default=sorted)
    if (pandas := sys.modules.get("pandas")) and isinstance(
        value, pandas.Series | pandas.DataFrame
    ):
        with suppress(TypeError):
            rows = spelling(name, pandas.util.hash_pandas_object(value).to_numpy())
            return f"{list(getattr(value, 'columns', ()))} {rows}"
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return hashlib.sha256(value.tobytes()).hexdigest()
    return None


def entries_of(value: Any) -> Iterable[tuple[Any, object]]:
    """What a container holds, by key or by place. Nothing for any other object."""
    if isinstance(value, Enum):
        return [(value.name, value.value)]
    if isinstance(value, RawConfigParser):
        return [(name, value.items(name, raw=True)) for name in value]
    if isinstance(value, defaultdict):  # Reading one adds empty entries.
        value = {k: v for k, v in value.items() if type(v) is not value.default_factory or v}
    if isinstance(value, dict | MappingProxyType | ChainMap | UserDict):
        return sorted(value.items(), key=lambda entry: spelling("", entry[0]) or "")
    if isinstance(value, np.ndarray) or type(value).__module__.startswith("pandas"):
        return [("", value.to_dict() if hasattr(value, "to_dict") else list(value))]
    if isinstance(value, EnumType | list | tuple | deque | KeysView | ValuesView):
        return enumerate(value)
    return ()


def template_of(value: object) -> object:
    """The text of a library's template, such as Python's own or Jinja's, or a reply's schema."""
    if isinstance(value, type) and hasattr(value, "__pydantic_validator__"):
        with suppress(Exception):
            return value.model_json_schema()  # type: ignore[attr-defined]
    if render := getattr_static(value, "root_render_func", None):
        constants = (each for code in nested_code(render.__code__) for each in code.co_consts)
        return sorted({repr(each) for each in constants if isinstance(each, str | int | float)})
    text = getattr_static(value, "template", None)
    return text if isinstance(text, str) else None
