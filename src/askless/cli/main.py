"""The `askless` command: its subcommands, and how it ends when something is wrong."""

import io
import sys
from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from askless.cli.ask import ask
from askless.cli.cache import cache
from askless.cli.join import join
from askless.cli.learn import learn
from askless.cli.next import next
from askless.cli.plan import plan
from askless.cli.predict import predict
from askless.cli.record import record
from askless.cli.replay import replay
from askless.cli.run import run
from askless.cli.signals import stopping_on_signals
from askless.cli.terminal import INCOMPLETE, say
from askless.cli.tradeoff import tradeoff
from askless.errors import InputError, SpendingCapError
from askless.jobs.warnings import show_warnings_plainly
from askless.redaction import redact_urls

_GROUPS: dict[str, Sequence[Any]] = {
    "Start here": [ask],
    "Go further": [run, join, predict, cache],
    "Order several checks, before you spend": [record, plan, replay, next],
    "Learn from labelled rows": [learn, tradeoff],
}
_EXAMPLE = """\b
For example:
  askless ask "What is this ticket about? {text}" tickets.csv \\
      --model gpt-4o-mini --choices billing,bug,other --max-error 0.05"""


class _Grouped(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, functions in _GROUPS.items():
            commands = {each.__name__: self.commands[each.__name__] for each in functions}
            rows = [(f"{name:8}", each.get_short_help_str(200)) for name, each in commands.items()]
            with formatter.section(title):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_Grouped,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=_EXAMPLE,
)
for command in chain.from_iterable(_GROUPS.values()):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"askless {version('askless')}")
        raise typer.Exit


@app.callback()
def _askless(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Same answers, fewer questions: put a costly question to many records, for less."""


def main() -> None:
    """Run the command line. Typer itself ends quietly on a broken pipe."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Results are UTF-8 in any locale, like files.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    show_warnings_plainly()
    try:
        with stopping_on_signals():
            app(prog_name="askless")
    except SpendingCapError as error:
        _fail(str(error), INCOMPLETE)
    except (InputError, ModuleNotFoundError) as error:
        _fail(str(error))
    except OSError as error:
        cause = error.strerror or str(error)
        _fail(f"{error.filename}: {cause}." if error.filename else f"{cause}.")


def _fail(message: str, status: int = 1) -> NoReturn:
    say(f"askless: {redact_urls(message)}")
    sys.exit(status)
