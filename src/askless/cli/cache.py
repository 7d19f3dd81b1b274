"""`askless cache`: see what a cache holds, or drop a check's results."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from askless.cli.flags import JsonResult
from askless.cli.terminal import say, show
from askless.errors import InputError, suggest
from askless.reports.views import Block, Grid, View
from askless.reports.wording import counted, money
from askless.runtime.cache import DEFAULT_CACHE
from askless.store.results import Holding, Store


@dataclass(frozen=True, repr=False)
class _Contents(View):
    holdings: list[Holding]

    def blocks(self) -> Iterator[Block]:
        if not self.holdings:
            yield "The cache is empty."
            return
        results = counted(sum(each.results for each in self.holdings), "result")
        paid = money(sum(each.cost for each in self.holdings))
        yield f"The cache holds {results}, bought for {paid}."
        rows = [
            [each.name, each.version or "", f"{each.results:,}", money(each.cost)]
            for each in self.holdings
        ]
        yield Grid(["check or resource", "version", "results", "paid"], rows)

    def to_dict(self) -> dict[str, object]:
        return {"holdings": [each._asdict() for each in self.holdings]}


def cache(
    path: Annotated[
        Path, Argument(metavar="FILE", help="A file that was given as a cache.")
    ] = DEFAULT_CACHE,
    drop: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Delete a check's or a resource's results. Repeatable."),
    ] = None,
    as_json: JsonResult = False,
) -> None:
    """Show the paid results that a cache holds, or drop some.

    A result that is dropped is bought again when it is next needed.
    """
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    store = Store(path)
    names = {each.name for each in store.holdings()} | {*store.pending()} if drop else set()
    for name in drop or ():
        if name not in names:
            raise InputError(f'{path} has no results of "{name}". {suggest(name, sorted(names))}')
    for name in drop or ():
        say(f'Dropped {counted(store.drop(name), "result")} of "{name}".')
    for name, count in store.pending().items():
        say(f'"{name}" has {counted(count, "submission")} to collect from the Batch API.')
    show(_Contents(store.holdings()), as_json=as_json)
