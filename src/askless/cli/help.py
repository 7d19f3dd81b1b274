"""Lays out the help: commands by what they are for, and a long list of flags by what they do."""

from collections.abc import Sequence
from typing import Any

from typer.core import TyperCommand, TyperGroup

_COMMANDS = {
    "Start here": ["ask"],
    "Go further": ["run", "join", "predict", "cache"],
    "Order several checks, before you spend": ["record", "plan", "replay", "next"],
    "Learn from labelled rows": ["learn", "tradeoff"],
}
_FLAGS = {
    "The question": "model choices scale system reasons on all_pairs",
    "Allow some mistakes, and pay less": (
        "max_error min_recall min_precision tolerance confidence whole features"
    ),
    "Ask for less than every answer": "estimate count within find",
    "Spending": "max_spend on_cap cache batch_api prices price_per_second yes",
    "Output": "output rejected values save_model report as_json",
    "The server": "base_url key_variable request rate tokens_per_minute",
    "Failures and long runs": "resume on_error failures strict concurrency workers state",
    "Reading files": "format encoding quoting sheet",
}
_MANY_FLAGS = 24


class Commands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in _COMMANDS.items():
            rows = [(f"{name:8}", self.commands[name].get_short_help_str(200)) for name in names]
            _write(formatter, title, rows)


class Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        flags = {each.name: each for each in self.get_params(ctx)}
        if len(flags) < _MANY_FLAGS:
            super().format_options(ctx, formatter)
            return
        arguments = [name for name, each in flags.items() if each.param_type_name == "argument"]
        groups = {"Arguments": arguments} | {title: e.split() for title, e in _FLAGS.items()}
        for title, names in groups.items():
            rows = [flags.pop(name).get_help_record(ctx) for name in names if name in flags]
            _write(formatter, title, rows)
        _write(formatter, "Other options", [each.get_help_record(ctx) for each in flags.values()])


def _write(formatter: Any, title: str, rows: Sequence[Any]) -> None:
    if rows:
        with formatter.section(title):
            formatter.write_dl(rows)
