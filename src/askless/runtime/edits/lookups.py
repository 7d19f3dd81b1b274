"""Looks up variables and attributes without running any of the user's code."""

import dataclasses
import inspect
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from askless.runtime.edits.uses import Chain

MISSING: Any = object()

Arguments = Mapping[str, object]
"""Those that a method or a partial function already has."""


class Scope:
    """The values that a function's variables have before it is called."""

    def __init__(self, function: FunctionType, arguments: Arguments) -> None:
        code, self._globals = function.__code__, function.__globals__
        defaults = zip(
            reversed(parameters(function)), reversed(function.__defaults__ or ()), strict=False
        )
        given = dict(defaults) | (function.__kwdefaults__ or {}) | dict(arguments)
        self._locals: dict[str, tuple[object, Hashable]] = {
            name: (value, (id(function), name)) for name, value in given.items()
        }
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The variable has no value yet.
                self._locals[name] = cell.cell_contents, (id(cell), name)

    def find(self, chain: Chain) -> tuple[Any, Hashable]:
        """The value of a chain's variable, and the identity of that variable."""
        name = chain.variable
        if name in ("__file__", "__name__", "__builtins__"):
            return MISSING, None
        if chain.is_global:
            return self._globals.get(name, MISSING), (id(self._globals), name)
        return self._locals.get(name, (MISSING, None))


def attribute(holder: Any, name: str) -> Any:
    """An attribute's value, or a method or a property as a method. It runs none of their code."""
    kind = holder if inspect.isclass(holder) else type(holder)
    if isinstance(holder, ModuleType):
        return vars(holder).get(name, MISSING)
    declared = inspect.getattr_static(kind, name, None)
    if isinstance(declared, MemberDescriptorType):
        return MISSING if holder is kind else getattr(holder, name, MISSING)
    found = inspect.getattr_static(holder, name, MISSING)
    if isinstance(holder, Enum | tuple) and not isinstance(declared, FunctionType):
        return MISSING  # It is data, and is read whole.
    if isinstance(declared, staticmethod):
        return declared.__func__
    if (found is declared or isinstance(declared, cached_property)) and (
        function := function_in(declared)
    ):
        return MethodType(function, holder)
    if found is declared and hasattr(type(found), "__get__"):  # Only running it would tell.
        return MISSING
    return inspect.cleandoc(found) if name == "__doc__" and isinstance(found, str) else found


def function_in(declared: object) -> Any:
    if isinstance(declared, property | cached_property):
        return declared.fget if isinstance(declared, property) else declared.func
    if isinstance(declared, classmethod):
        return declared.__func__
    return declared if isinstance(declared, FunctionType) or wrapped_by(declared) else None


def fields_of(kind: type) -> dict[str, object]:
    """The fields of a dataclass or a Pydantic model, with their defaults and descriptions."""
    if dataclasses.is_dataclass(kind):
        return {
            each.name: (each.default, each.default_factory) for each in dataclasses.fields(kind)
        }
    if not hasattr(kind, "__pydantic_validator__"):
        return {}
    fields = getattr(kind, "model_fields", {}).items()
    return {name: (each.default, each.default_factory, each.description) for name, each in fields}


def place_of(holder: object, name: str) -> Hashable:
    return id(vars(holder) if isinstance(holder, ModuleType) else holder), name


def parameters(function: object) -> tuple[str, ...]:
    code = getattr(function, "__code__", None)
    return code.co_varnames[: code.co_argcount] if code else ()


def as_argument(function: Any, place: int, given: Chain, changes: Iterable[Chain]) -> list[Chain]:
    """Those of a function's `changes` that are to one argument, in the terms of its caller."""
    name = parameters(function)[place : place + 1]
    own = (chain for chain in changes if not chain.is_global and (chain.variable,) == name)
    return [given._replace(steps=given.steps + chain.steps) for chain in own]


def wrapped_by(value: object) -> Any:
    return inspect.getattr_static(value, "__wrapped__", None)


def is_generated(function: FunctionType) -> bool:
    """Such a function has no source, and differs between versions of Python."""
    code = function.__code__
    return "__create_fn__" in code.co_qualname or code.co_filename.startswith("<attrs")
