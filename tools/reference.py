"""Write the manual's API reference from the docstrings, and its command reference from the help."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import griffe

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "docs" / "reference"
PACKAGES = ["askless", "askless.learn"]
OTHER_NAMES = [
    "askless.integrations.openai.judge",
    "askless.integrations.openai.label",
    "askless.integrations.openai.score",
    "askless.integrations.openai.embed",
    "askless.integrations.openai.ReplyError",
    "askless.integrations.ray.filter_dataset",
    "askless.integrations.ray.label_dataset",
    "askless.integrations.datatrove.Reorder",
]
RETURNED = [
    "askless.jobs.job.JobResult",
    "askless.reports.budget.BudgetReport",
    "askless.reports.forecast.Forecast",
    "askless.reports.counts.Count",
]
FIRST = [
    "check",
    "resource",
    "Rule",
    "Labeller",
    "Decision",
    "Report",
    "run",
    "Limit",
    "plan",
    "Plan",
]
RESULTS = {"Decision", "Report", "Plan", "Prediction", "Choice", "JobResult", "BudgetReport"}
RESULTS |= {"Forecast", "Count"}
"""Users are given these, so only their fields matter."""
NOT_CALLED = {*RESULTS, "Check", "Resource", "Expression", "Unknown", "Model"}
INTERNAL_METHODS = {
    "start",
    "blocks",
    "headlines",
    "pictures",
    "verdict",
    "lead",
    "bill",
    "details",
}
API_HEAD = """\
# Python API

These names are the public API, and everything else is private. `make reference` writes this page
from the docstrings. scikit-learn estimators take `random_state`, and all else takes `seed`.
"""
COMMANDS_HEAD = "# Commands\n\n`make reference` writes this page from the help text.\n\n"
WIDTH = 96


def api_page():
    package = griffe.load("askless", search_paths=[ROOT / "src"], docstring_parser="google")
    names = [f"{module}.{name}" for module in PACKAGES for name in import_module(module).__all__]
    names.sort(key=lambda name: (name.count("."), [*FIRST, last(name)].index(last(name))))
    blocks, section = [API_HEAD.rstrip()], None
    for name in [*names, *OTHER_NAMES, *RETURNED]:
        heading = "Other results" if name in RETURNED else f"`{name.rpartition('.')[0]}`"
        if heading != section:
            blocks.append(f"## {(section := heading)}")
        found = package[name.removeprefix("askless.")]
        blocks += describe(found.final_target if found.is_alias else found, last(name))
    return "\n\n".join(blocks) + "\n"


def describe(target, name, level=3):
    yield f"{'#' * level} `{name}`"
    function = target if target.is_function else None
    if target.is_class and name not in NOT_CALLED:
        function = target.all_members.get("__init__")
    if function:
        yield f"```py\n{signature(name, function, returns=target.is_function)}\n```"
    yield from prose(target.docstring or (function and function.docstring))
    if not target.is_class:
        return
    members = [each for key, each in target.all_members.items() if not key.startswith("_")]
    if rows := [
        attribute(each) for each in members if each.is_attribute and is_shown(each, target)
    ]:
        yield "\n".join(rows)
    for member in members:
        if member.is_function and member.docstring and member.name not in INTERNAL_METHODS:
            yield from describe(member, f"{name}.{member.name}", level + 1)


def signature(name, function, *, returns):
    parts = []
    for each in function.parameters:
        stars = {"variadic positional": "*", "variadic keyword": "**"}.get(each.kind.value, "")
        if each.kind.value == "keyword-only" and not any(part[0] == "*" for part in parts):
            parts.append("*")
        annotation = f": {each.annotation}" if each.annotation else ""
        default = f" = {each.default}" if each.default is not None and not stars else ""
        if each.name not in ("self", "cls"):
            parts.append(f"{stars}{each.name}{annotation}{default}")
    result = f" -> {function.returns}" if returns and function.returns else ""
    if len(line := f"{name}({', '.join(parts)}){result}") <= WIDTH:
        return line
    return "".join([f"{name}(\n", *(f"    {part},\n" for part in parts), f"){result}"])


def prose(docstring):
    for section in (
        docstring.parse(warnings=False, returns_multiple_items=False) if docstring else ()
    ):
        kind = section.kind.value
        if kind in ("parameters", "attributes"):
            yield "\n".join(
                f"- `{each.name}`: {one_line(each.description)}" for each in section.value
            )
        elif kind == "returns":
            yield f"**Returns:** {one_line(section.value[0].description)}"
        elif kind == "raises":
            yield from (
                f"**Raises `{e.annotation}`:** {one_line(e.description)}" for e in section.value
            )
        elif kind == "examples":
            yield from (block for _, text in section.value for block in paragraphs(text))
        else:
            yield from paragraphs(getattr(section.value, "description", section.value))


def paragraphs(text):
    for paragraph in text.split("\n\n"):
        yield f"```pycon\n{paragraph}\n```" if paragraph.startswith(">>>") else paragraph


def is_shown(member, owner):
    """Those that the class's docstring describes are not listed again."""
    if owner.docstring and f"    {member.name}: " in owner.docstring.value:
        return False
    return owner.name in {*RESULTS, "Rule"} or (member.docstring and owner.name not in NOT_CALLED)


def attribute(member):
    kind = f" (`{member.annotation}`)" if member.annotation else ""
    text = f": {one_line(member.docstring.value)}" if member.docstring else ""
    return f"- Attribute `{member.name}`{kind}{text}"


def last(name):
    return name.rpartition(".")[2]


def one_line(text):
    return " ".join(text.split())


def commands_page():
    typer = [
        sys.executable,
        "-m",
        "typer",
        "askless.cli.main",
        "utils",
        "docs",
        "--name",
        "askless",
    ]
    text = subprocess.check_output(typer, encoding="utf-8")
    return COMMANDS_HEAD + text[text.index("## `askless") :].rstrip() + "\n"


PAGES = {FOLDER / "api.md": api_page, FOLDER / "commands.md": commands_page}

if __name__ == "__main__":
    for path, write in PAGES.items():
        path.write_text(write(), "utf-8")
