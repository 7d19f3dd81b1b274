"""Digests all that a function's results depend on: its code, its helpers and their constants."""

import hashlib
import inspect
from argparse import Namespace
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from functools import partial
from types import (
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from askless.runtime.calls.invoke import charge
from askless.runtime.checks import Unit
from askless.runtime.edits.bytecode import bytecode_digest
from askless.runtime.edits.constants import spelling, template_of
from askless.runtime.edits.lookups import (
    MISSING,
    Arguments,
    Scope,
    attribute,
    changes_argument,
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

_CALLED_UNNAMED = {"__call__", "__getattr__", "__getitem__", "__init__", "__post_init__", "__str__"}
_DEEPEST = 40


class Dependencies:
    """Follows a unit's function through the user's own code, to the constants that it reads.

    Attributes:
        charges: Whether it calls `askless.charge`.
        constants: The names of the parts that are not code.
    """

    def __init__(self, unit: Unit) -> None:
        self._ownership = Ownership(unit)
        self._names = set(_CALLED_UNNAMED)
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
        self._open: set[int] = set()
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

    def _resolve(self, scope: Scope, chain: Chain) -> tuple[str, Any, Hashable]:
        """As much of a chain as names data: its text, its value, and the identity of its place."""
        name, (value, place) = chain.variable, scope.find(chain)
        for step in chain.steps:
            if place in self._state:
                break
            if isinstance(step, Key) and isinstance(value, dict) and id(value) not in self._state:
                name, place = f"{name}[{step.value!r}]", (id(value), step.value)
                value = dict.get(value, step.value, MISSING)
            elif isinstance(step, str) and self._has_attributes(value):
                found, holder = attribute(value, step), value
                if found is MISSING and hasattr(type(value), "__getattr__"):
                    break
                name, value, place = f"{name}.{step}", found, place_of(holder, step)
                if self._is_state(holder, step):
                    return name, MISSING, place
            else:
                break
        return name, MISSING if place in self._state else value, place

    def _note_state(self, scope: Scope, uses: Uses) -> None:
        self._state.update(self._resolve(scope, chain)[2] for chain in uses.assigned)
        handed_over = (
            argument
            for callee, place, argument in uses.passed
            if changes_argument(self._resolve(scope, callee)[1], place)
        )
        for chain in [*uses.mutated, *handed_over]:
            _, value, place = self._resolve(scope, chain)
            if isinstance(value, list | dict | set):
                self._state.add(id(value))
            if not self._has_attributes(value):  # Its own `update` is code that is followed.
                self._state.add(place)
        self._state.discard(None)

    def _spell(self, path: str, value: Any) -> object:
        """Data as it is, the user's objects by their attributes, and any other by its type."""
        if id(value) in self._state or id(value) in self._open or len(self._open) > _DEEPEST:
            return None
        if (text := spelling(path, value)) is not None:
            return text
        self._open.add(id(value))
        if isinstance(value, set | frozenset):
            spelled: object = sorted(ascii(self._spell(path, each)) for each in value)
        else:
            parts = self._parts(path, value, {})
            spelled = [
                (name, self._spell(f"{path}.{name}".lstrip("."), each)) for name, each in parts
            ]
        self._open.remove(id(value))
        return spelled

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
        elif isinstance(value, list | tuple):
            yield from ((str(at), each) for at, each in enumerate(value))
        elif isinstance(value, dict | MappingProxyType) or type(value).__module__ == "configparser":
            yield from self._entries(value)
        elif self._has_attributes(value):
            yield from self._attributes(value)
        elif not type(value).__module__.startswith("askless."):
            yield (
                getattr(value if inspect.isclass(value) else type(value), "__name__", ""),
                template_of(value),
            )

    def _bound(
        self, path: str, function: Any, given: tuple[object, ...], keywords: Arguments
    ) -> Iterator[tuple[str, object]]:
        """A function that has some of its arguments already."""
        names = parameters(function) if self._ownership.owns(function) else ()
        if (
            isinstance(function, FunctionType)
            and len(given) <= len(names)
            and keywords.keys() <= {*names}
        ):
            yield from self._parts(
                path, function, {**dict(zip(names, given, strict=False)), **keywords}
            )
            if not wrapped_by(function):
                return
        yield from [("function", function), ("arguments", (given, dict(keywords)))]

    def _routine(self, path: str, value: Any, arguments: Arguments) -> Iterator[tuple[str, object]]:
        if wrapped := wrapped_by(value):
            yield "__wrapped__", wrapped
            if type(value).__module__ != "functools":  # Some decorators make a prompt of it.
                yield "__doc__", inspect.getdoc(wrapped)
        if isinstance(value, FunctionType) and self._ownership.owns(value):
            if (identity := (id(value), *map(id, arguments.values()))) not in self._followed:
                self._followed.add(identity)
                self._waiting.append((path, value, arguments))
        elif not wrapped:
            name, owner = getattr(value, "__name__", ""), getattr(value, "__self__", None)
            yield name, None if name in MUTATORS or isinstance(owner, ModuleType) else owner

    def _entries(self, mapping: Any) -> list[tuple[str, object]]:
        factory = mapping.default_factory if isinstance(mapping, defaultdict) else None
        unset = [factory()] if factory else []  # Reading a defaultdict adds these.
        entries = (
            (key if isinstance(key, str) else ascii(self._spell("", key)), each)
            for key, each in list(mapping.items())
            if (id(mapping), key) not in self._state and each not in unset
        )
        return sorted(entries, key=lambda entry: entry[0])

    def _attributes(self, holder: Any) -> Iterator[tuple[str, object]]:
        kind = holder if inspect.isclass(holder) else type(holder)
        fields = fields_of(kind)
        if holder is kind:
            yield "fields", fields
        named = (name for name in dir(holder) if "getattr" in self._names and name[:2] != "__")
        for name in sorted({*self._names.intersection(dir(holder)), *named, *fields}):
            value = attribute(holder, name)
            if isinstance(value, MethodType) and not isinstance(holder, ModuleType):
                # Each override may call the next, and one reading serves all of a class's objects.
                for base in filter(self._ownership.owns, kind.__mro__):
                    if isinstance(
                        method := function_in(vars(base).get(name)), FunctionType
                    ) and not is_generated(method):
                        yield f"{base.__name__}.{name}", MethodType(method, kind)
            elif not (self._is_state(holder, name) or name[:2] == "__" or value is MISSING):
                yield name, value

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
