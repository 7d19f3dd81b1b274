"""Spells a function's source in a way that layout, comments and Python's version do not change."""

import ast
import linecache
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_NO_EFFECT = {"annotation", "returns", "type_comment", "kind"}


def source_tokens(code: CodeType) -> list[object] | None:
    """None if there is no source, as in a console, or if the file is no longer what is running."""
    linecache.checkcache(code.co_filename)
    compiled, definitions = _index("".join(linecache.getlines(code.co_filename)))
    neighbours = compiled.get((code.co_firstlineno, code.co_name), [])
    if code not in neighbours:
        return None
    tokens: list[object] = [neighbours.index(code)]  # A line may have several lambdas.
    for node in definitions.get(code.co_firstlineno, ()):
        tokens += _tokens([node.args, node.body])
    return tokens if len(tokens) > 1 else None


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Some code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


@lru_cache(maxsize=64)
def _index(text: str) -> tuple[dict[tuple[int, str], list[CodeType]], dict[int, list[_Definition]]]:
    """A file's compiled functions and its definitions, by their first lines."""
    compiled, definitions = defaultdict(list), defaultdict(list)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree, module = ast.parse(text), compile(text, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return {}, {}
    for code in nested_code(module):
        compiled[code.co_firstlineno, code.co_name].append(code)
    for node in ast.walk(tree):
        if isinstance(node, _Definition):
            definitions[[*getattr(node, "decorator_list", ()), node][0].lineno].append(node)
    return compiled, definitions


def _tokens(node: object) -> Iterator[object]:
    """Empty fields are left out, since each version of Python adds some."""
    if isinstance(node, list):
        for each in node:
            yield from _tokens(each)
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
        return
    elif isinstance(node, ast.Constant):
        yield ascii(node.value)
    elif isinstance(node, ast.JoinedStr):  # Some versions pad it with empty text.
        yield from _tokens([each for each in node.values if getattr(each, "value", 0) != ""])
        yield "f"
    elif isinstance(node, ast.AST):
        yield type(node).__name__
        for name, value in ast.iter_fields(node):
            if name not in _NO_EFFECT and value is not None and value != []:
                yield name
                yield from _tokens(value)
        yield ")"
    else:
        yield node
