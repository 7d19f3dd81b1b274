"""Every `python` block in the manual runs, and every link in it leads somewhere."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest
from typer.main import get_command

import askless.learn
from askless.cli.main import app
from tests.integrations.chat_server import chat_server

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def model_server():
    with chat_server() as server:
        yield server


@each_page
def test_the_examples_run(page, tmp_path, monkeypatch, model_server):
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "-")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", script := ModuleType("__main__"))
    for block in re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        exec(compile(block, str(page), "exec"), vars(script))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_api_reference_has_every_public_name():
    named = set(re.findall(r"`(\w+)", (ROOT / "docs/api.md").read_text("utf-8")))
    members = (name for name in vars(askless.Rule) if not name.startswith("_"))
    assert {*askless.__all__, *askless.learn.__all__, *members} - named == set()


@pytest.mark.parametrize(("name", "command"), get_command(app).commands.items())
def test_the_command_reference_and_the_examples_have_the_real_options(name, command):
    real = {flag for option in command.params for flag in option.opts if flag.startswith("--")}
    section = (ROOT / "docs/commands.md").read_text("utf-8").split(f"## `askless {name}`")[1]
    assert set(re.findall(r"\* `(--[\w-]+)", section.split("\n## ")[0])) == real | {"--help"}
    manual = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", "")
    for example in re.findall(rf"^askless {name} .*", manual, re.M):
        assert set(re.findall(r"--[\w-]+", example)) <= real


def test_every_test_in_the_map_of_theorems_exists():
    tests = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/**/*.py"))
    named = re.findall(r"`(test_\w+)`", (ROOT / "docs/theorems.md").read_text("utf-8"))
    assert named
    assert [name for name in named if f"def {name}(" not in tests] == []
