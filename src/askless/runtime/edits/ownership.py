"""Tells the user's own code from that of libraries, whose upgrades are no edit."""

import importlib
import inspect
import site
import sys
import sysconfig
from functools import partial
from importlib.util import find_spec, resolve_name
from types import FunctionType, ModuleType
from typing import Any

from askless.runtime.checks import Unit

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


class Ownership:
    """What is not installed is the user's, and so are the packages of a unit and its function."""

    def __init__(self, unit: Unit) -> None:
        function = unit.function
        while isinstance(function := inspect.unwrap(function), partial):
            function = function.func
        self._packages = {unit.package}
        if isinstance(function, FunctionType):
            self._packages.add((function.__module__ or "").partition(".")[0])

    def owns(self, value: Any) -> bool:
        """Whether a function, a module, a class or an instance is the user's."""
        if isinstance(value, FunctionType):  # A decorator may have given it another's module.
            return self._owns(value.__globals__.get("__name__", ""), value.__code__.co_filename)
        kind = value if inspect.isclass(value) else type(value)
        module = value.__name__ if isinstance(value, ModuleType) else str(kind.__module__)
        return self._owns(module, getattr(sys.modules.get(module), "__file__", None) or "")

    def imported(self, name: str, importer: FunctionType) -> ModuleType | None:
        """The user's module that a function would import under a name, if there is one."""
        try:
            name = resolve_name(name, importer.__globals__.get("__package__"))
            top = find_spec(name.partition(".")[0])
            file = top and (top.origin or next(iter(top.submodule_search_locations or ()), None))
            return importlib.import_module(name) if file and self._owns(name, file) else None
        except Exception:  # The function will meet that itself, if it matters.
            return None

    def _owns(self, module: str, file: str) -> bool:
        package, is_installed = module.partition(".")[0], file.startswith(_LIBRARIES)
        is_pythons = package in sys.stdlib_module_names and (is_installed or ".py" not in file)
        if package == "askless" or is_pythons:
            return False
        return not is_installed or package in self._packages
