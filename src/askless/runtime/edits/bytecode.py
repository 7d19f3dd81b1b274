"""Digests a function as Python compiled it. Saved files hold these, so they must not change."""

import dis
import functools
import hashlib
import operator
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType

_GETTERS = (operator.itemgetter, operator.attrgetter, operator.methodcaller)
_SIMPLE = (str, bytes, int, float, type(None), *_GETTERS)


def bytecode_digest(function: object) -> str:
    """A digest of a function's own code and of the simple values that it was made with.

    It differs between Python versions.

    >>> bytecode_digest(lambda x: x + 1) != bytecode_digest(lambda x: x + 2)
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
        keywords = tuple((getattr(value, "__kwdefaults__", None) or {}).items())
        yield from _parts((code, getattr(value, "__defaults__", None), keywords))
        yield from _enclosed_constants(value, code)
    else:
        yield getattr(value, "__qualname__", type(value).__qualname__)


def _enclosed_constants(function: object, code: CodeType) -> Iterator[object]:
    """The simple values in a closure, but for any that the function assigns to, like a counter."""
    assigned = {each.argval for each in dis.get_instructions(code) if each.opname == "STORE_DEREF"}
    cells = getattr(function, "__closure__", None) or ()
    for name, cell in zip(code.co_freevars, cells, strict=False):
        with suppress(ValueError):  # The variable has no value yet.
            if name not in assigned and isinstance(cell.cell_contents, _SIMPLE):
                yield cell.cell_contents
