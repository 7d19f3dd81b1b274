"""Which modules of Python's standard library would make good reading for a learner?

The rule is written as one would say it: valid code, then well documented, then easy to follow,
then of a readable size. The demo runs it in that order and in a learned one, and times both.

It also works from the command line, on any folder of Python files:

    askless run examples/stdlib_demo.py:worth_reading src --output kept.jsonl
"""

import ast
import io
import re
import sysconfig
import time
import tokenize
import warnings
from pathlib import Path

import askless

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
BRANCHES = (ast.If, ast.For, ast.While, ast.Try, ast.BoolOp, ast.IfExp)


@askless.resource
def tree(module):
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(module["text"])
        except (SyntaxError, ValueError):
            return None


@askless.resource(needs=[tree])
def definitions(module, tree):
    return [node for node in ast.walk(tree) if isinstance(node, DEFINITIONS)]


@askless.check(needs=[tree])
def parses(module, tree):
    return tree is not None


@askless.check(needs=[definitions])
def documented(module, definitions):
    public = [node for node in definitions if not node.name.startswith("_")]
    return public and sum(bool(ast.get_docstring(node)) for node in public) >= len(public) / 2


@askless.check
def commented(module):
    tokens = tokenize.generate_tokens(io.StringIO(module["text"]).readline)
    return sum(token.type == tokenize.COMMENT for token in tokens) >= 5


@askless.check(needs=[definitions])
def tangled(module, definitions):
    functions = (node for node in definitions if not isinstance(node, ast.ClassDef))
    return any(sum(isinstance(n, BRANCHES) for n in ast.walk(each)) > 25 for each in functions)


@askless.check
def is_test(module):
    return re.search(r"^(import|from) (unittest|test)\b", module["text"], re.MULTILINE)


@askless.check
def readable_size(module):
    return 100 <= module["text"].count("\n") <= 1000


worth_reading = parses & documented & commented & ~tangled & ~is_test & readable_size


def standard_library():
    root = Path(sysconfig.get_path("stdlib"))
    for path in sorted(root.rglob("*.py")):
        if not {"site-packages", "dist-packages"} & set(path.parts):
            yield {"path": path, "text": path.read_text("utf-8", errors="replace")}


def timed(label, rule, modules):
    start = time.perf_counter()
    answers = list(rule.map(modules))
    seconds = time.perf_counter() - start
    print(f"{label:<14} {seconds:6.2f} s, {sum(answers)} modules kept")
    return answers, seconds


def main():
    modules = list(standard_library())
    print(f"Rule: {worth_reading}")
    print(f"Items: {len(modules):,} modules of the standard library\n")
    learned = askless.Rule(worth_reading)
    expected, slow = timed("Written order", learned.replace(strategy="written"), modules)
    answers, fast = timed("Learned order", learned, modules)
    if answers != expected:
        raise SystemExit("The answers differ.")
    print(f"\nThe answers are identical, {slow / fast:.1f}× as fast, learning included.\n")
    print(learned.report())


if __name__ == "__main__":
    main()
