"""Show that long work is going on."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from askless.reports.views import visible


@dataclass
class StatusLine:
    text: str

    def __str__(self) -> str:
        return visible(self.text)


@contextmanager
def live_status(status: object, *, enabled: bool = True) -> Iterator[None]:
    """Show `str(status)` as it changes, in a notebook or if standard error is a terminal."""
    if not (enabled and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    text = TextColumn("{task.fields[status]}", markup=False)
    columns = SpinnerColumn(), TimeElapsedColumn(), text
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        progress.add_task("", total=None, status=status)
        yield
