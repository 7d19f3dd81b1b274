"""The `askless` command: its subcommands, and how it ends when something is wrong."""

import io
import sys
from typing import Annotated, NoReturn

import typer

from askless.cli.ask import ask
from askless.cli.cache import cache
from askless.cli.help import Command, Commands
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

_EXAMPLE = """\b
For example:
  askless ask "What is this ticket about? {text}" tickets.csv \\
      --model gpt-4o-mini --choices billing,bug,other --max-error 0.05"""


app = typer.Typer(
    cls=Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=_EXAMPLE,
)
for command in (ask, run, join, predict, cache, record, plan, replay, next, learn, tradeoff):
    app.command(cls=Command)(command)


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
