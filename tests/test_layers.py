"""Imports point downward only, and `import askless` stays light."""

import ast
import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

import askless

ROOT = Path(askless.__file__).parent
LAYERS = [
    {"redaction"},
    {"errors"},
    {"options", "arrow"},
    {"logic"},
    {"stats", "store"},
    {"planning"},
    {"strategies", "budget", "stand_ins"},
    {"runtime"},
    {"reports", "files"},
    {"tables"},
    {"api"},
    {"workers"},
    {"jobs", "offline"},
    {"__init__"},
    {"integrations", "learn"},
    {"cli"},
    {"__main__"},
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}
STRANGERS = {
    ("integrations", "learn"),
    ("learn", "integrations"),
    ("reports", "runtime"),
    ("files", "runtime"),
}
EXTRAS = {"sklearn", "scipy", "numba", "matplotlib", "jinja2", "pyarrow", "openpyxl"}
EXTRAS |= {"ray", "datatrove", "openai", "pandas", "polars"}
PARTS = sorted({path.relative_to(ROOT).parts[0].removesuffix(".py") for path in ROOT.rglob("*.py")})


def imports(path):
    """The dotted name of everything that a file imports, inside functions too."""
    package = ".".join(path.relative_to(ROOT.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", PARTS)
def test_imports_point_downward(part):
    assert part in HEIGHT, f"Give {part} a place in LAYERS."
    wrong = []
    for path in [*(ROOT / part).rglob("*.py"), *ROOT.glob(f"{part}.py")]:
        for name in imports(path):
            top, second, *_ = *name.split("."), ""
            used = second if second in HEIGHT else "__init__"
            if top == "askless" and (HEIGHT[used] > HEIGHT[part] or (part, used) in STRANGERS):
                wrong.append(f"{path.relative_to(ROOT)} imports {name}")
    assert wrong == []


def test_nothing_above_the_api_reaches_into_a_rule():
    private = re.compile(r"runtime\.(engine|executors|policy)|(?<!self)\._(engine|rows|program)\b")
    above = [part for part in PARTS if HEIGHT[part] > HEIGHT["api"]]
    files = [path for part in above for path in (ROOT / part).rglob("*.py")]
    assert len(files) > 50
    assert [path for path in files if private.search(path.read_text())] == []


def test_importing_askless_and_deciding_loads_no_extra():
    code = "import askless, sys; askless.Rule(askless.check(bool))(1); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "askless" in loaded
    assert loaded & (EXTRAS | {"typer", "xopen"}) == set()
