"""Digests all that a function's results depend on: its code, its helpers and their constants."""

import hashlib
import inspect
import site
import sys
import sysconfig
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from types import (
    BuiltinMethodType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from askless.runtime.calls.invoke import charge
from askless.runtime.checks import Unit
from askless.runtime.edits.bytecode import bytecode_digest
from askless.runtime.edits.constants import Speller
from askless.runtime.edits.source import source_tokens
from askless.runtime.edits.uses import MUTATORS, uses_of

Fingerprint = dict[str, list[str]]
"""Digests of each part, by its name. A part is unchanged if any one of its digests is."""

OWN_CODE = "its code"

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_CALLED_UNNAMED = {"__call__", "__init__", "__post_init__", "__str__"}

_Named = Iterator[tuple[str, object]]


class Reading:
    """Follows a unit's function through the user's own code, but not into libraries.

    Attributes:
        charges: Whether it calls `askless.charge`.
    """

    def __init__(self, unit: Unit) -> None:
        self._packages = {unit.package}
        self._names, self._changed = {*_CALLED_UNNAMED}, set[str]()
        learned = None
        while learned != (learned := (len(self._names), len(self._changed))):
            self._walk(unit.function)  # Code found late may name what an early object holds.

    def _walk(self, function: object) -> None:
        self.fingerprint: Fingerprint = {}
        self.charges = False
        waiting, seen = deque([("", function)]), set()
        speller = Speller(self._changed, lambda *named: waiting.append(named))
        while waiting:
            path, value = waiting.popleft()
            self.charges |= value is charge
            self.fingerprint[path or OWN_CODE] = self._digests(path, value, speller)
            if id(value) not in seen:
                seen.add(id(value))
                waiting += [(f"{path}.{name}".lstrip("."), each) for name, each in self._in(value)]

    def _digests(self, path: str, value: Any, speller: Speller) -> list[str]:
        if isinstance(value, FunctionType):
            if not path.replace("__wrapped__", "").strip(".") and not _wrapped(value):
                self._packages.add(_package(value.__module__))
            if self._is_own(value):
                compiled, tokens = bytecode_digest(value.__code__), source_tokens(value.__code__)
                return [digest(tokens), compiled] if tokens else [compiled]
        if inspect.isroutine(value) or inspect.isclass(value):
            return [digest(getattr(value, "__name__", None))]
        return [digest(speller.spell(path, value))]

    def _in(self, value: Any) -> _Named:
        """What a function reads, or what the code may read of an object."""
        if wrapped := _wrapped(value):
            yield "__wrapped__", wrapped
            if not isinstance(value, Unit):  # Some decorators make a prompt of it.
                yield "__doc__", inspect.getdoc(wrapped)
        if isinstance(value, FunctionType):
            yield from self._read_by(value) if self._is_own(value) else ()
        elif isinstance(value, partial):
            yield "func", value.func
            names = getattr(getattr(value.func, "__code__", None), "co_varnames", ())
            given = dict(zip([*names, *map(str, range(len(value.args)))], value.args, strict=False))
            yield from self._constants(given | value.keywords)
        elif isinstance(value, MethodType):
            yield from [("__func__", value.__func__), ("self", value.__self__)]
        elif isinstance(value, BuiltinMethodType) or type(value).__name__ == "method-wrapper":
            yield from [("self", value.__self__)] * (value.__name__ not in MUTATORS)
        elif isinstance(value, SimpleNamespace | Namespace) or self._is_own(value):
            yield from self._attributes(value)
        elif isinstance(value, ModuleType):
            self.charges |= value.__name__ == "askless" and "charge" in self._names
        elif isinstance(template := inspect.getattr_static(value, "template", None), str):
            yield "template", template  # as in string.Template, and libraries of prompts

    def _read_by(self, function: FunctionType) -> _Named:
        code, uses = function.__code__, uses_of(function.__code__)
        self._names |= uses.names
        self._changed |= uses.changed
        scope = function.__globals__
        found = {name: scope[name] for name in uses.globals & scope.keys() if name[:2] != "__"}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The variable has no value yet.
                found[name] = cell.cell_contents
        parameters = reversed(code.co_varnames[: code.co_argcount])
        found |= zip(parameters, reversed(function.__defaults__ or ()), strict=False)
        found |= function.__kwdefaults__ or {}
        if self._names & {"__doc__", "getdoc"}:
            found["__doc__"] = inspect.getdoc(function)
        return self._constants(found)

    def _constants(self, variables: dict[str, object]) -> _Named:
        return ((name, variables[name]) for name in sorted(variables.keys() - self._changed))

    def _attributes(self, holder: Any) -> _Named:
        if inspect.isclass(holder) and (fields := getattr(holder, "model_fields", None)):
            yield "fields", {name: field.description for name, field in fields.items()}
        for name in sorted(self._names.intersection(dir(holder))):
            value = inspect.getattr_static(type(holder), name, None)
            if isinstance(value, MemberDescriptorType):
                value = getattr(holder, name, None)
            elif not isinstance(value, cached_property):
                value = inspect.getattr_static(holder, name, None)
            if isinstance(value, property | cached_property):
                value = value.fget if isinstance(value, property) else value.func
            is_inherited = name in _CALLED_UNNAMED and not isinstance(value, FunctionType)
            if f".{name}" not in self._changed and not (is_inherited or _is_generated(value)):
                yield name, value

    def _is_own(self, value: Any) -> bool:
        """Whether a function, a module, a class or an instance is the user's, and no library's."""
        if isinstance(value, FunctionType):  # A decorator may have given it another's module.
            module, file = value.__globals__.get("__name__"), value.__code__.co_filename
        else:
            kind = value if inspect.isclass(value) else type(value)
            module = value.__name__ if isinstance(value, ModuleType) else kind.__module__
            file = getattr(sys.modules.get(module), "__file__", None) or ""
        package, is_installed = _package(module), file.startswith(_LIBRARIES)
        is_built_in = package in sys.stdlib_module_names and (is_installed or file[:1] in "<")
        if package == "askless" or is_built_in:
            return False
        return not is_installed or package in self._packages


def edited_parts(before: Fingerprint, now: Fingerprint) -> list[str]:
    """A part that only one has was not defined yet, or comes with an edit to some other part."""
    return [name for name in now if name in before and not set(now[name]) & set(before[name])]


def digest(content: object) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:16]


def _wrapped(value: object) -> object:
    if isinstance(value, staticmethod | classmethod):
        return value.__func__
    return inspect.getattr_static(value, "__wrapped__", None)


def _is_generated(value: object) -> bool:
    """A dataclass's `__init__` has no source, and differs between versions of Python."""
    return isinstance(value, FunctionType) and "__create_fn__" in value.__code__.co_qualname


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]
