"""Keep standard output for results, and standard error for people."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import BinaryIO

from askless.files.drafts import open_output
from askless.files.streams import STANDARD_STREAM
from askless.files.values import to_json
from askless.reports.views import View, visible

INCOMPLETE = 3
"""The exit status of a command that has left records without an answer."""


def claim_stdout() -> BinaryIO:
    """Take standard output, and send whatever else is printed to standard error.

    This works on descriptors and is never undone, because checks also print through child
    processes, and through C libraries that flush only at exit.
    """
    sys.stdout.flush()
    claimed = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return claimed


def output_stream(path: Path, stdout: BinaryIO) -> AbstractContextManager[BinaryIO]:
    return nullcontext(stdout) if path == STANDARD_STREAM else open_output(path)


def write_view(result: View, stdout: BinaryIO, *, as_json: bool) -> None:
    """`show`, for a command that has claimed standard output."""
    stdout.write(f"{to_json(result.to_dict()) if as_json else result}\n".encode(errors="replace"))


def say(message: str) -> None:
    """One line on standard error. Control characters in users' text are shown, not obeyed."""
    print(visible(message), file=sys.stderr)


def show(result: View, *, as_json: bool) -> None:
    """A command's result on standard output."""
    from rich.console import Console

    if as_json:
        print(to_json(result.to_dict()))
    else:
        Console().print(result)
