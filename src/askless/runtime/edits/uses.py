"""Which names some code reads, and which it changes, as it does a counter or a log of calls."""

import dis
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from askless.runtime.edits.source import nested_code

MUTATORS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop"),
    *("popitem", "popleft", "remove", "setdefault", "sort", "update"),
}

_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")
_CONSTRUCTORS = ("__init__", "__post_init__")


class Uses(NamedTuple):
    globals: set[str]
    names: set[str]
    """Of globals and attributes."""
    changed: set[str]
    """The variables, and the attributes after a dot, that are no constants."""


@lru_cache(maxsize=1024)
def uses_of(function: CodeType) -> Uses:
    uses = Uses(set(), set(), set())
    for code in nested_code(function):
        uses.names.update(code.co_names)
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        outer = (*parameters, *code.co_freevars)
        # `a.b[c].append` starts where `a.b` does, so the latest load there names what it changes.
        loaded_at: dict[object, str] = {}
        for step in dis.get_instructions(code):
            action, name = step.opname, str(step.argval)
            start = step.positions and (step.positions.lineno, step.positions.col_offset)
            if action in ("STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE") or (
                action in _ATTRIBUTE_LOADS and name in MUTATORS
            ):
                uses.changed.add(loaded_at.get(start, ""))
            elif action in _ATTRIBUTE_LOADS:
                loaded_at[start] = f".{name}"
            elif action in ("LOAD_GLOBAL", "LOAD_NAME"):
                uses.globals.add(name)
                loaded_at[start] = name
            elif action.startswith(("LOAD_FAST", "LOAD_DEREF")) and name in outer:
                loaded_at[start] = name
            elif action == "STORE_GLOBAL" or (action == "STORE_DEREF" and name in code.co_freevars):
                uses.changed.add(name)
            elif action == "STORE_ATTR" and code.co_name not in _CONSTRUCTORS:
                uses.changed.add(f".{name}")
    uses.changed.discard("")
    return uses
