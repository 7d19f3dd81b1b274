"""What some code reads and what it changes, as it does a counter or a log, from its bytecode."""

import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from askless.runtime.edits.source import nested_code

MUTATORS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop"),
    *("popitem", "popleft", "remove", "setdefault", "sort", "update"),
}

_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")
_ITEM_STORES = ("STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE")
_CALLS = ("PRECALL", "CALL")
_IGNORED = ("EXTENDED_ARG", "NOP", "PUSH_NULL")
_CONSTRUCTORS = ("__init__", "__post_init__")


class Key(NamedTuple):
    """A constant in square brackets."""

    value: object


class Chain(NamedTuple):
    """A variable, and the attributes and keys after it, as in `self.options["model"]`."""

    is_global: bool
    variable: str
    steps: tuple[str | Key, ...] = ()

    def then(self, step: str | Key) -> "Chain":
        return self._replace(steps=(*self.steps, step))


class Uses(NamedTuple):
    read: set[Chain]
    assigned: set[Chain]
    mutated: set[Chain]
    """Those that get an item, or whose method such as `append` is called."""
    passed: set[tuple[Chain, int, Chain]]
    """What is called, a place among its arguments, and what is given there."""
    imports: set[str]
    names: set[str]
    """Of all the globals and attributes."""


@lru_cache(maxsize=1024)
def uses_of(function: CodeType) -> Uses:
    uses = Uses(set(), set(), set(), set(), set(), set())
    for code in nested_code(function):
        uses.names.update(code.co_names)
        _note_uses(code, uses)
    return uses


def _note_uses(code: CodeType, uses: Uses) -> None:
    steps = [step for step in dis.get_instructions(code) if step.opname not in _IGNORED]
    # After `items = list(items)`, a change to that variable is none to what it first held.
    rebound = {_names(step)[0] for step in steps if step.opname.startswith("STORE_FAST")}
    # `a.b[c].append` starts where `a.b` does, so the chain that starts there is what it changes.
    starting_at: dict[object, Chain] = {}
    ending_before: dict[int, list[Chain]] = {}  # with those that are loaded just before it
    for start, end, chain in _chains(steps):
        ending_before[end] = [
            *(ending_before.get(start + 1) or ending_before.get(start, [])),
            chain,
        ]
        starting_at.setdefault(_start(steps[end - 1]), chain)
        following = [step.opname for step in steps[end : end + 2]]
        if following[0] != "STORE_ATTR" and following != ["COPY", "LOAD_ATTR"]:
            uses.read.add(chain)
    for at, step in enumerate(steps):
        action, name, loaded = step.opname, step.argval, ending_before.get(at, [])
        operand = loaded[-2:-1] if action in _ITEM_STORES else loaded[-1:]
        target = operand[0] if operand else starting_at.get(_start(step))
        if target and not target.is_global and target.variable in rebound:
            target = None
        if action in _CALLS:
            uses.passed.update(_arguments(loaded, step.argval))
        elif target and (
            action in _ITEM_STORES or (action in _ATTRIBUTE_LOADS and name in MUTATORS)
        ):
            uses.mutated.add(target)
        elif target and action == "STORE_ATTR" and code.co_name not in _CONSTRUCTORS:
            uses.assigned.add(target.then(name))
        elif action == "STORE_GLOBAL" or (action == "STORE_DEREF" and name in code.co_freevars):
            uses.assigned.add(Chain(action == "STORE_GLOBAL", name))
        elif action == "IMPORT_NAME":
            module = "." * steps[at - 2].argval + name
            inside = (
                f"{module}.{each}" if name else module + each for each in steps[at - 1].argval or ()
            )
            uses.imports.update([module, *inside])


def _chains(steps: list[dis.Instruction]) -> Iterator[tuple[int, int, Chain]]:
    """Each chain, after the stretch of steps that loads it."""
    for start, step in enumerate(steps):
        is_global = step.opname in ("LOAD_GLOBAL", "LOAD_NAME")
        if not (is_global or "LOAD_FAST" in step.opname or step.opname == "LOAD_DEREF"):
            continue
        *others, variable = _names(step)
        for other in others if step.opname.startswith("LOAD") else ():
            yield start, start + 1, Chain(False, other)
        chain, end = Chain(is_global, variable), start + 1
        while True:
            first, second = steps[end], steps[min(end + 1, len(steps) - 1)]
            is_subscript = second.opname.endswith("_SUBSCR") or (second.opname, second.arg) == (
                "COPY",
                2,
            )
            if first.opname in _ATTRIBUTE_LOADS and first.argval not in MUTATORS:
                chain, end = chain.then(first.argval), end + 1
            elif first.opname == "LOAD_CONST" and is_subscript:
                chain, end = chain.then(Key(first.argval)), end + 2
            else:
                break
            if second.opname != "BINARY_SUBSCR" and isinstance(chain.steps[-1], Key):
                break
        yield start, end, chain


def _arguments(loaded: list[Chain], count: int) -> Iterator[tuple[Chain, int, Chain]]:
    """Those of a call that has only chains as its arguments, and no keywords."""
    if len(loaded) > count:
        callee, *given = loaded[-count - 1 :]
        yield from ((callee, place, chain) for place, chain in enumerate(given))


def _names(step: dis.Instruction) -> tuple[str, ...]:
    """Since Python 3.13, one step may store or load two variables."""
    return step.argval if isinstance(step.argval, tuple) else (step.argval,)


def _start(step: dis.Instruction) -> object:
    return step.positions and (step.positions.lineno, step.positions.col_offset)
