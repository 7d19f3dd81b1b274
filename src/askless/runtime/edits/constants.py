"""Spells a simple value the same way in every process and every version of Python."""

import hashlib
import json
import re
import sys
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum
from inspect import getattr_static
from numbers import Number
from operator import attrgetter, itemgetter, methodcaller
from pathlib import PurePath
from typing import Any

import numpy as np

from askless.redaction import is_credential
from askless.runtime.edits.source import nested_code

_KNOWN_BY_TEXT = (Number, np.generic, bytes, date, time, timedelta, PurePath, range, type(None))
_GETTERS = (attrgetter, itemgetter, methodcaller)
_LARGE = 1000  # entries, past which it pays to spell them in C


def spelling(name: str, value: Any) -> str | None:
    """None for a value that must be taken apart, or that is known only by its type."""
    if isinstance(value, Enum):
        return f"{value.name} {spelling(name, value.value)}"
    if isinstance(value, str):  # A new API key asks no new question.
        return "" if is_credential(name, value) else repr(str(value))
    if isinstance(value, (*_KNOWN_BY_TEXT, *_GETTERS)):
        return str(value)
    if isinstance(value, re.Pattern):
        return repr((value.pattern, value.flags))
    if isinstance(value, list | tuple | dict):
        with suppress(TypeError, ValueError):
            return json.dumps(value, sort_keys=True) if len(value) > _LARGE else None
    if (pandas := sys.modules.get("pandas")) and isinstance(
        value, pandas.Series | pandas.DataFrame
    ):
        with suppress(TypeError):
            value = pandas.util.hash_pandas_object(value).to_numpy()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return hashlib.sha256(value.tobytes()).hexdigest()
    return None


def template_of(value: object) -> object:
    """The text of a library's template, such as Python's own, LangChain's or Jinja's."""
    if render := getattr_static(value, "root_render_func", None):
        constants = (each for code in nested_code(render.__code__) for each in code.co_consts)
        return sorted({repr(each) for each in constants if isinstance(each, str | int | float)})
    text = getattr_static(value, "template", None)
    return text if isinstance(text, str) else None
