"""Load a rule from the Python file that defines it, or from a learned rule's file."""

import re
import sys
import traceback
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import ModuleType

from askless.api import learned
from askless.api.decider import Decider
from askless.api.rule import Rule
from askless.errors import InputError, describe, suggest
from askless.logic.expression import Expression


def split_reference(reference: str) -> tuple[Path, str]:
    """The file and the name in FILE.py:RULE. A learned rule's file may have a class instead."""
    if match := re.fullmatch(r"(.*\.json)(?::(.+))?", reference, re.I | re.S):
        return Path(match[1]), match[2] or ""
    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(
            f"{reference}: name a file and a rule in it, as in rules.py:keep, or a rule.json."
        )
    return Path(file), name


def load_rule(reference: str) -> Rule:
    if not isinstance(found := load_decider(reference), Rule):
        raise InputError(f"{reference} is a labeller, but this command takes a rule.")
    return found


def load_decider(reference: str) -> Decider:
    """Run FILE.py and give its RULE, which may also be a bare expression, or read FILE.json."""
    path, name = split_reference(reference)
    if _is_learned(path):
        return learned.load_rule(path, name or None)
    names = vars(_run_file(path))
    if name not in names:
        rules = [each for each, value in names.items() if isinstance(value, Decider | Expression)]
        raise InputError(f'{path} has no rule named "{name}". {suggest(name, rules)}')
    found = names[name]
    if isinstance(found, Decider):
        return found
    if isinstance(found, Expression):
        return Rule(found)
    raise InputError(
        f'{path}: "{name}" has the type {type(found).__name__}, and is not a rule. '
        "Mark functions with @askless.check, and combine them with &, | and ~."
    )


def meaning_of(reference: str) -> str | None:
    """For a learned rule, a line that says which class is true."""
    path, name = split_reference(reference)
    return f"True stands for {name or learned.true_for(path)}." if _is_learned(path) else None


def load_objects(references: Iterable[str]) -> dict[str, object]:
    """The object that each FILE.py:NAME names, in a form that can be sent to another process."""
    import cloudpickle

    run_once, found = cache(_run_file), {}
    for reference in references:
        path, name = split_reference(reference)
        cloudpickle.register_pickle_by_value(module := run_once(path))
        if not hasattr(module, name):
            public = (each for each in vars(module) if not each.startswith("_"))
            raise InputError(f'{path} has nothing named "{name}". {suggest(name, public)}')
        found[reference] = getattr(module, name)
    return found


def last_line_in(path: Path, error: BaseException) -> str:
    """The file, with the last of its lines that ran before `error`."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == str(path.resolve())]
    return f"{path}, line {lines[-1]}" if lines else str(path)


def _is_learned(path: Path) -> bool:
    return path.name.lower().endswith(".json")


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    file = path.resolve()
    try:
        code = compile(file.read_bytes(), file, "exec")
    except (SyntaxError, ValueError) as error:
        line, cause = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
        raise InputError(f"{path}, line {line}: this is not valid Python: {cause}.") from error

    # Dataclasses and pickle look a module up by name, but select.py must not displace `select`.
    module = ModuleType(f"_askless_{path.stem}" if path.stem in sys.modules else path.stem)
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(file.parent))
    try:
        exec(code, vars(module))
    except Exception as error:
        raise InputError(f"{last_line_in(path, error)}: {describe(error)}") from error
    return module
