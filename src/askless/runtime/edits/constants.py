"""Spells a constant the same way in every process."""

import dataclasses
import hashlib
import json
import re
from collections import Counter, OrderedDict
from collections.abc import Callable, Container
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum
from numbers import Number
from operator import attrgetter, itemgetter, methodcaller
from pathlib import PurePath
from types import MappingProxyType
from typing import Any

import numpy as np

from askless.redaction import is_credential

_KNOWN_BY_TEXT = (Number, np.generic, bytes, date, time, timedelta, PurePath, range)
_GETTERS = (attrgetter, itemgetter, methodcaller)
_MAPPINGS = (dict, OrderedDict, Counter, MappingProxyType)  # Reading a defaultdict changes it.
_LARGE = 1000  # entries, past which it pays to spell them in C


@dataclasses.dataclass
class Speller:
    """
    Attributes:
        changed: The attributes to leave out, each after a dot.
        on_function: Is told of each function inside a constant, and of its place there.
    """

    changed: Container[str]
    on_function: Callable[[str, object], None]
    _open: set[int] = dataclasses.field(default_factory=set)

    def spell(self, name: str, value: Any) -> object:
        """Plain data as it is. Any other object, such as a client, is known only by its type."""
        if isinstance(value, Enum):
            return value.name, self.spell(name, value.value)
        if isinstance(value, str):  # A new API key asks no new question.
            return None if is_credential(name, value) else str(value)
        if value is None or isinstance(value, (*_KNOWN_BY_TEXT, *_GETTERS)):
            return str(value)
        if isinstance(value, re.Pattern):
            return value.pattern, value.flags
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return hashlib.sha256(value.tobytes()).hexdigest()
        if id(value) in self._open:
            return None
        self._open.add(id(value))
        spelled = self._container(name, value)
        self._open.remove(id(value))
        return spelled

    def _container(self, name: str, value: Any) -> object:
        if isinstance(value, set | frozenset):
            return sorted(ascii(self.spell(name, each)) for each in value)
        if isinstance(value, list | tuple | dict) and len(value) > _LARGE:
            with suppress(TypeError, ValueError):
                return json.dumps(value, sort_keys=True)
        if isinstance(value, list | tuple):
            return [self._inner(f"{name}[{at}]", each) for at, each in enumerate(value)]
        if (fields := self._fields(value)) is not None:
            keys = ((self.spell("", key), each) for key, each in fields.items())
            return sorted(ascii((key, self._inner(f"{name}.{key}", each))) for key, each in keys)
        return "" if type(value).__module__.startswith("askless.") else type(value).__name__

    def _inner(self, name: str, value: object) -> object:
        if callable(value):
            self.on_function(name, value)
        return self.spell(name, value)

    def _fields(self, value: Any) -> Any:
        """Those of a mapping, a dataclass or a Pydantic model."""
        if type(value) in _MAPPINGS:
            return value
        if dataclasses.is_dataclass(type(value)):
            names = [field.name for field in dataclasses.fields(value)]
        elif hasattr(type(value), "model_fields"):
            names = list(type(value).model_fields)
        else:
            return None
        return {
            name: getattr(value, name, None) for name in names if f".{name}" not in self.changed
        }
