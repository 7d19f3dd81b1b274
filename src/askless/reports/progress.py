"""Show that long work is going on."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from askless.reports.views import visible
from askless.reports.wording import money


@dataclass
class StatusLine:
    text: str

    def __str__(self) -> str:
        return visible(self.text)


@dataclass
class Spent:
    """The end of a status line. `read` gives None where cost is time."""

    read: Callable[[], float | None]
    waiting: Callable[[], str]
    currency: str

    def __str__(self) -> str:
        spent = "" if (amount := self.read()) is None else f"{money(amount, self.currency)} spent"
        return "".join(f", {visible(each)}" for each in (spent, self.waiting()) if each)


@contextmanager
def live_status(status: object, *, enabled: bool = True) -> Iterator[None]:
    """Show `str(status)` as it changes, in a notebook or if standard error is a terminal."""
    if not (enabled and _is_watched()):
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    text = TextColumn("{task.fields[status]}", markup=False)
    columns = SpinnerColumn(), TimeElapsedColumn(), text
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        progress.add_task("", total=None, status=status)
        yield


@contextmanager
def table_progress(spent: Spent) -> Iterator[Callable[[int, int], None]]:
    """A bar of the items asked so far, out of the total that is now expected."""
    if not _is_watched():
        yield lambda asked, expected: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    text = "{task.completed:,.0f} asked, of about {task.total:,.0f}{task.fields[spent]}"
    columns = TimeElapsedColumn(), BarColumn(), text
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("", total=0, spent=spent)
        yield lambda asked, expected: progress.update(task, completed=asked, total=expected)


def _is_watched() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules
