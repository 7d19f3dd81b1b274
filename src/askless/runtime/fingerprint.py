"""Tells whether a function has changed since some earlier run."""

import functools
import hashlib
import operator
from collections.abc import Iterator
from types import CodeType

_SIMPLE = (str, bytes, int, float, type(None), operator.itemgetter, operator.attrgetter)


def fingerprint(function: object) -> str:
    """A digest of a function's own code and of its simple defaults and bound arguments.

    It does not look into the functions that it calls, and it differs between Python versions.

    >>> fingerprint(lambda x: x + 1) == fingerprint(lambda x: x + 1) != fingerprint(lambda x: x + 2)
    True
    """
    return hashlib.sha256(ascii(list(_parts(function))).encode()).hexdigest()[:16]


def _parts(value: object) -> Iterator[object]:
    if isinstance(value, _SIMPLE):
        yield value
    elif isinstance(value, tuple):
        for each in value:
            yield from _parts(each)
    elif isinstance(value, frozenset):  # Its order differs between processes.
        yield sorted(map(ascii, value))
    elif isinstance(value, CodeType):
        yield from _parts((value.co_code, value.co_names, value.co_consts))
    elif isinstance(value, functools.partial):
        yield from _parts((value.func, value.args, tuple(value.keywords.items())))
    elif code := getattr(value, "__code__", None):
        yield from _parts((code, getattr(value, "__defaults__", None)))
    else:
        yield getattr(value, "__qualname__", type(value).__qualname__)
