"""The manual's examples run and print what it shows, and its links lead somewhere."""

import os
import re
import shlex
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType

import pytest
from typer.main import get_command

from askless.cli.main import app
from examples import practice
from tests.cli.command import askless as command
from tests.integrations.chat_server import chat_server
from tools import reference

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
TUTORIAL = ROOT / "docs" / "tutorial.md"
REFRESH = os.environ.get("REFRESH_DOCS")
# A block of Python, or a lone askless command that has its output below it.
EXAMPLE = re.compile(
    r"^(```python\n(?P<code>.*?)^```|```sh\n(?P<command>askless (\\\n|[^\n])*)\n```(?=\n\n```text))"
    r"(\n\n```text\n(?P<shown>.*?)^```)?",
    re.M | re.S,
)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def model_server():
    with chat_server() as server:
        yield server


@contextmanager
def practice_server():
    with practice.Server(0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "page",
    [pytest.param(e, id=e.name, marks=[pytest.mark.slow] * (e == TUTORIAL)) for e in PAGES],
)
def test_the_examples_run_and_print_what_is_shown(
    page, tmp_path, monkeypatch, capsys, model_server, request
):
    """With REFRESH_DOCS=1, what they print replaces what is shown."""
    monkeypatch.setenv("OPENAI_API_KEY", "-")
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    if page == TUTORIAL:
        request.addfinalizer((stack := ExitStack()).close)
        model_server = stack.enter_context(practice_server())
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)
    Path("papers.csv").write_text("title,year\nFaster tree search,2024\nThe life of bees,2023\n")
    if page.name == "README.md":
        Path("tickets.csv").write_text("".join(["text\n", *(f"search {n}\n" for n in range(9))]))
    monkeypatch.setitem(sys.modules, "__main__", script := ModuleType("__main__"))

    def run(example):
        if example["code"]:
            if named := re.match(r"# (\w+\.py)\n", example["code"]):  # The reader saves it.
                Path(named[1]).write_text(example["code"], "utf-8")
            exec(compile(example["code"], str(page), "exec"), vars(script))
            printed = capsys.readouterr().out
        else:
            result = command(shlex.split(example["command"].replace("\\\n", ""))[1:])
            is_capped = "cap of" in (example["shown"] or "") and "reached" in example["shown"]
            assert result.returncode == (3 if is_capped else 0), result.stderr
            printed = result.stdout + result.stderr
        if example["shown"] is None:
            return example[0]
        printed = "".join(f"{line.rstrip()}\n" for line in printed.strip("\n").splitlines())
        assert REFRESH or words(printed, page) == words(example["shown"], page)
        return example[0].removesuffix(f"{example['shown']}```") + f"{printed}```"

    try:
        refreshed = EXAMPLE.sub(run, page.read_text("utf-8"))
    finally:
        sys.modules.pop("rules", None)
    if REFRESH:
        page.write_text(refreshed, "utf-8")


def words(output, page):
    """With their figures, but without times, on which the widths of columns also depend."""
    if page == TUTORIAL:  # Its items are the docstrings of whichever Python runs it.
        output = re.sub(r"\d[\d,.]*", "0", output.splitlines()[0])
    return re.sub(r"\d[\d,.]* ?[µmn]?s\b|─+", "", output).split()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize(("path", "write"), reference.PAGES.items(), ids=["api", "commands"])
def test_the_reference_is_up_to_date(path, write):
    assert path.read_text("utf-8") == write(), "Run: make reference"


@pytest.mark.parametrize(("name", "subcommand"), get_command(app).commands.items())
def test_commands_in_the_manual_have_real_options(name, subcommand):
    real = {flag for option in subcommand.params for flag in option.opts}
    manual = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", "")
    for example in re.findall(rf"^askless {name} .*", manual, re.M):
        assert set(re.findall(r"--[\w-]+", example)) <= real


def test_every_test_in_the_map_of_theorems_exists():
    tests = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/**/*.py"))
    named = re.findall(r"`(test_\w+)`", (ROOT / "docs/explanation/papers.md").read_text("utf-8"))
    assert named
    assert [name for name in named if f"def {name}(" not in tests] == []
