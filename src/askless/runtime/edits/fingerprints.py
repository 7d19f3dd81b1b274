"""Digests all that a function's results depend on: its code, its helpers and their constants."""

import hashlib
import inspect
from argparse import Namespace
from collections import deque
from collections.abc import Hashable, Iterator
from functools import partial
from itertools import islice
from types import (
    FunctionType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from askless.runtime.calls.invoke import charge
from askless.runtime.checks import Unit
from askless.runtime.edits.bytecode import bytecode_digest
from askless.runtime.edits.constants import entries_of, spelling, template_of
from askless.runtime.edits.lookups import (
    MISSING,
    Arguments,
    Scope,
    as_argument,
    attribute,
    fields_of,
    function_in,
    is_generated,
    parameters,
    place_of,
    wrapped_by,
)
from askless.runtime.edits.ownership import Ownership
from askless.runtime.edits.source import source_tokens
from askless.runtime.edits.uses import MUTATORS, Chain, Key, Uses, uses_of

Fingerprint = dict[str, list[str]]
"""Digests of each part, by its name. A part is unchanged if any one of its digests is."""

OWN_CODE = "its code"

_DEEPEST = 40
_MOST_PARTS = 2000  # of one object that is not plain JSON


class Dependencies:
    """Follows a unit's function through the user's own code, to the constants that it reads.

    Attributes:
        charges: Whether it calls `askless.charge`.
        constants: The names of the parts that are not code.
    """

    def __init__(self, unit: Unit) -> None:
        self._ownership = Ownership(unit)
        self._names = set[str]()
        """Where an object is passed on whole, these are the attributes that may be read."""
        self._state: set[Hashable] = set()
        """The identities of the containers, variables and attributes that the code changes."""
        while True:  # Code that is found late may name or change what an early object holds.
            learned = len(self._names) + len(self._state)
            self._walk(unit.function)
            if learned == len(self._names) + len(self._state):
                return

    def is_rebound(self) -> bool:
        """A quick test of whether a global that it reads has been given another value since."""
        return any(scope.get(name, MISSING) is not value for scope, name, value in self._globals)

    def _walk(self, function: object) -> None:
        self.fingerprint: Fingerprint = {}
        self.constants: set[str] = set()
        self.charges = False
        self._globals: list[tuple[dict[str, Any], str, object]] = []
        self._waiting: deque[tuple[str, FunctionType, Arguments]] = deque()
        self._followed: set[Hashable] = set()
        self._spelled: dict[int, tuple[object, str | None]] = {}  # It keeps each alive.
        self._depth = 0
        self._note("", function)
        while self._waiting:
            self._follow(*self._waiting.popleft())

    def _note(self, path: str, value: object) -> None:
        self.fingerprint[path or OWN_CODE] = [digest(self._spell(path, value))]
        if not callable(value):
            self.constants.add(path)

    def _follow(self, path: str, function: FunctionType, arguments: Arguments) -> None:
        """A function's digests go under a name of their own, which ends in brackets."""
        code, uses = function.__code__, uses_of(function.__code__)
        digests = [digest(tokens)] if (tokens := source_tokens(code)) else []
        self.fingerprint[f"{path}()" if path else OWN_CODE] = [*digests, bytecode_digest(code)]
        self._names |= uses.names
        self.charges |= "charge" in uses.names and "askless" in uses.names
        scope = Scope(function, arguments)
        self._note_state(scope, uses)
        prefix = f"{path}." if path else ""
        for chain in sorted(uses.read, key=repr):
            name, value, _ = self._resolve(scope, chain)
            if value is not MISSING:
                self._note(prefix + name, value)
        for name in sorted({chain.variable for chain in uses.read if chain.is_global}):
            if (id(function.__globals__), name) not in self._state:
                self._globals.append(
                    (function.__globals__, name, function.__globals__.get(name, MISSING))
                )
        for name in sorted(uses.imports):
            if module := self._ownership.imported(name, function):
                self._note(prefix + name, module)
        if self._names & {"__doc__", "getdoc"}:
            self._note(f"{prefix}__doc__", inspect.getdoc(function))
        if "super" in uses.names and arguments:
            self._note(f"{prefix}super", next(iter(arguments.values())))

    def _resolve(
        self, scope: Scope, chain: Chain, *, to_place: bool = False
    ) -> tuple[str, Any, Hashable]:
        """As much of a chain as names data: its text, its value, and the identity of its place.

        With `to_place`, it goes on to an attribute that has no value yet.
        """
        name, (value, place) = chain.variable, scope.find(chain)
        for step in chain.steps:
            if place in self._state or id(value) in self._state:
                break
            if isinstance(step, Key):
                entries = dict(enumerate(value)) if type(value) is list else value
                if not isinstance(entries, dict) or (
                    entries is not value and step.value not in entries
                ):
                    break
                name, place = f"{name}[{step.value!r}]", (id(value), step.value)
                value = dict.get(entries, step.value, MISSING)
                continue
            if not self._has_attributes(value):
                break
            found = attribute(value, step)
            is_theirs = isinstance(found, MethodType) and not self._ownership.owns(
                inspect.unwrap(found.__func__)
            )
            if self._is_state(value, step):
                return name, MISSING, place_of(value, step)
            if is_theirs or (found is MISSING and not (to_place or inspect.isclass(value))):
                break
            name, value, place = f"{name}.{step}", found, place_of(value, step)
        return name, MISSING if place in self._state else value, place

    def _note_state(self, scope: Scope, uses: Uses) -> None:
        assigned, mutated = [*uses.assigned], [*uses.mutated]
        for callee, position, given in uses.passed:
            function = self._resolve(scope, callee)[1]
            if isinstance(function, MethodType):
                function, position = function.__func__, position + 1
            if type(function) is FunctionType:
                its = uses_of(function.__code__)
                assigned += as_argument(function, position, given, its.assigned)
                mutated += as_argument(function, position, given, its.mutated)
        self._state.update(self._resolve(scope, chain, to_place=True)[2] for chain in assigned)
        for chain in mutated:
            _, value, place = self._resolve(scope, chain)
            if isinstance(value, list | dict | set):
                self._state.add(id(value))
            if not self._has_attributes(value):  # Its own `update` is code that is followed.
                self._state.add(place)
        self._state.discard(None)

    def _spell(self, path: str, value: Any) -> object:
        """Data as it is, the user's objects by their attributes, and any other by its type."""
        if id(value) in self._state or self._depth > _DEEPEST:
            return None
        if id(value) in self._spelled:
            return self._spelled[id(value)][1]
        self._depth += 1
        try:
            if (text := spelling(path, value)) is None:
                self._spelled[id(value)] = value, None  # It may contain itself.
                parts = islice(self._parts(path, value, {}), _MOST_PARTS)
                text = digest([(n, self._spell(f"{path}.{n}".lstrip("."), v)) for n, v in parts])
                self._spelled[id(value)] = value, text
        except Exception:  # An object may run any code when it is looked at.
            text = type(value).__name__
        self._depth -= 1
        return text

    def _parts(self, path: str, value: Any, arguments: Arguments) -> Iterator[tuple[str, object]]:
        self.charges |= value is charge
        if isinstance(value, Unit):
            yield from self._parts(path, value.function, arguments)
        elif isinstance(value, MethodType):
            yield from self._bound(path, value.__func__, (value.__self__,), arguments)
        elif isinstance(value, partial):
            yield from self._bound(path, value.func, value.args, value.keywords)
        elif inspect.isroutine(value) or wrapped_by(value):
            yield from self._routine(path, value, arguments)
        elif isinstance(value, set | frozenset):
            yield "", sorted(ascii(self._spell(path, each)) for each in value)
        elif not type(value).__module__.startswith("askless.") or self._has_attributes(value):
            for key, each in entries_of(value):
                if (id(value), key) not in self._state:
                    yield key if isinstance(key, str) else str(self._spell("", key)), each
            if self._has_attributes(value):
                yield from self._attributes(value)
            yield (value if inspect.isclass(value) else type(value)).__name__, template_of(value)

    def _bound(
        self, path: str, function: Any, given: tuple[object, ...], keywords: Arguments
    ) -> Iterator[tuple[str, object]]:
        """A function that has some of its arguments already."""
        inner = inspect.unwrap(function)
        names = parameters(inner) if self._ownership.owns(inner) else ()
        if names and len(given) <= len(names) and keywords.keys() <= {*names}:
            named = dict(zip(names, given, strict=False))
            yield from self._parts(path, function, {**named, **keywords})
        else:
            yield from [("function", function), ("arguments", (given, dict(keywords)))]

    def _routine(self, path: str, value: Any, arguments: Arguments) -> Iterator[tuple[str, object]]:
        if wrapped := wrapped_by(value):
            yield from self._parts(path, wrapped, arguments)
            path = f"{path}.decorator".lstrip(".")
            if type(value).__module__ != "functools":  # Some decorators make a prompt of it.
                yield "__doc__", inspect.getdoc(wrapped)
        if self._is_written(value, unwrap=False):
            if (identity := (id(value), *map(id, arguments.values()))) not in self._followed:
                self._followed.add(identity)
                self._waiting.append((path, value, arguments))
        elif not wrapped:
            name, owner = getattr(value, "__name__", ""), getattr(value, "__self__", None)
            yield name, None if name in MUTATORS or isinstance(owner, ModuleType) else owner

    def _attributes(self, holder: Any) -> Iterator[tuple[str, object]]:
        kind = holder if inspect.isclass(holder) else type(holder)
        fields = fields_of(kind)
        if holder is kind:
            yield "fields", fields
        takes_any = not self._names.isdisjoint({"getattr", "vars"})
        for name in sorted({*dir(holder), *fields}):
            is_special = name.startswith("__") and name != "__new__"  # such as __call__
            if not (is_special or takes_any or name in self._names or name in fields):
                continue
            value = attribute(holder, name)
            if isinstance(value, MethodType) and not isinstance(holder, ModuleType):
                # Each override may call the next, and one reading serves all of a class's objects.
                for base in filter(self._ownership.owns, kind.__mro__):
                    if self._is_written(method := function_in(vars(base).get(name))):
                        yield f"{base.__name__}.{name}", MethodType(method, kind)
            elif not (self._is_state(holder, name) or name[:2] == "__" or value is MISSING):
                yield name, value

    def _is_written(self, function: Any, *, unwrap: bool = True) -> bool:
        """Whether the user wrote it, unlike the methods that a dataclass is given."""
        function = inspect.unwrap(function) if unwrap else function
        is_own = type(function) is FunctionType and self._ownership.owns(function)
        return is_own and not is_generated(function)

    def _has_attributes(self, value: Any) -> bool:
        is_record = not inspect.isclass(value) and bool(fields_of(type(value)))
        return (
            value is not MISSING
            and not inspect.isroutine(value)
            and (
                is_record
                or isinstance(value, SimpleNamespace | Namespace)
                or self._ownership.owns(value)
            )
        )

    def _is_state(self, holder: object, name: str) -> bool:
        return any(place_of(each, name) in self._state for each in (holder, *type(holder).__mro__))


def edited_parts(before: Fingerprint, now: Fingerprint) -> list[str]:
    """A part that only one has was not defined yet, or comes with an edit to some other part."""
    return [name for name in now if name in before and not set(now[name]) & set(before[name])]


def digest(content: object) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:16]
