"""The arguments and flags that several commands share."""

import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from askless.api.strategies import STRATEGIES, Recipe
from askless.files.options import Format, Quotes
from askless.offline.planned import Plan, WarmStart

RuleReference = Annotated[
    str, Argument(metavar="FILE.py:RULE", help="A rule in a Python file, or a learned .json.")
]
InputPath = Annotated[
    Path, Argument(metavar="INPUT", help="A file, a folder of text files, or - for a pipe.")
]
InputFormat = Annotated[
    Format | None, Option(help="The input's format, where its suffix does not say.")
]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="The encoding of text that is not UTF-8, such as cp1252."),
]
Quoting = Annotated[
    Quotes | None, Option(help="Whether quotes enclose a table's cells, as in CSV, or are text.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet to read in a workbook.")]
Cache = Annotated[
    Path | None, Option(help="Keep paid results in this file, and never buy them again.")
]
TraceOrRule = Annotated[
    str, Argument(metavar="TRACE|RULE", help="A folder from record, or a rule's file or text.")
]
CostTable = Annotated[
    Path | None,
    Option(help="A table with the columns check, cost and, if there is no log, probability."),
]
OutcomeLog = Annotated[
    Path | None,
    Option(help="A table of past outcomes: a column for each check, blank where unasked."),
]
Categorical = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="A column whose numbers are only codes. Repeatable."),
]
Positive = Annotated[
    list[str] | None,
    Option(metavar="VALUE", help="A label to answer true for, against the rest. Repeatable."),
]
JsonResult = Annotated[bool, Option("--json", help="Give the result as JSON.")]
JsonReport = Annotated[bool, Option("--json", help="Give the report as JSON.")]

Features = Annotated[
    list[str] | None,
    Option(
        metavar="FIELD",
        help="A field for the stand-in, a model that learns to answer easy items within an "
        "error budget. Repeatable.",
    ),
]
MaxError = Annotated[
    float | None,
    Option(
        metavar="SHARE", help="An error budget: this share of answers may be wrong, as in 0.02."
    ),
]
MinPrecision = Annotated[
    float | None, Option(metavar="SHARE", help="At least this share of true answers must be right.")
]
MinRecall = Annotated[
    float | None, Option(metavar="SHARE", help="At least this share of true items must be found.")
]
Confidence = Annotated[
    float | None,
    Option(metavar="SHARE", help="The chance that an error budget holds. [default: 0.95]"),
]


def parse_strategy(text: str) -> str | Recipe:
    """What `--strategy` means: a name, a saved plan, or `adaptive:` and a plan to start from."""
    if text.startswith("adaptive:"):
        return WarmStart(Plan.load(text.removeprefix("adaptive:")), name=text)
    if text not in STRATEGIES and (text.endswith(".json") or Path(text).is_file()):
        return Plan.load(text)
    return text


def add_flags(
    command: Callable[..., None], *others: Callable[..., Any], leaving_out: Collection[str] = ()
) -> None:
    """Give a command the flags of some others, in its `**options`. Typer reads its signature."""
    *own, _ = inspect.signature(command).parameters.values()
    flags = {each.name: each for each in own}
    for other in others:
        for name, flag in inspect.signature(other).parameters.items():
            if name not in leaving_out:
                flags.setdefault(name, flag)
    command.__signature__ = inspect.Signature([*flags.values()])  # type: ignore[attr-defined]
