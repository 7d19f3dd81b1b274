"""Two files of records through a join, or one through a search for its duplicates."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, BinaryIO

from askless.api.inner import Inner
from askless.api.rule import Rule
from askless.files.options import ReadOptions
from askless.files.records.readers import read_records
from askless.files.records.sources import Fields
from askless.files.records.writers import layout_for, output_format, write_records
from askless.jobs.quotes import Quote, fitting
from askless.runtime.items import right_names
from askless.tables.joins.candidates import FIRST_WIDTH

_PRICED = 200  # pairs


class Side:
    """A file's records, which are held in memory."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._source = source = read_records(path, options)
        records = [*source.records]
        for unread in filter(None, (each.unread for each in records)):
            raise unread.error
        self.rows = [each.fields for each in records]
        self._records = {id(each.fields): each for each in records}
        self.columns = [
            *dict.fromkeys([*(source.columns or ()), *(k for e in self.rows for k in e)])
        ]

    def own_fields(self, row: Fields) -> Fields:
        """As they were before any check saw them."""
        return self._source.restore(self._records[id(row)].original)

    def writer(self, output: Path, right: "Side") -> "Writer":
        """What cannot be written is refused now."""
        everything = replace(self._source, records=iter(self._records.values()))
        layout = layout_for(output_format(output, self._source), [everything], scan=True)
        added = [*right_names(self.columns, right.columns).values()]

        def write(pairs: Iterable[tuple[Fields, Fields]], stream: BinaryIO) -> None:
            with write_records(stream, layout, added) as writer_for:
                write_one = writer_for(self._source)
                for own, other in pairs:
                    fields = right.own_fields(other)
                    write_one(self._records[id(own)], [*map(fields.get, right.columns)])

        return write


Writer = Callable[[Iterable[tuple[Fields, Fields]], BinaryIO], None]


def quote_join(rule: Rule[Any], left: Side, right: Side, *, all_pairs: bool) -> Quote | None:
    """For about as many candidates as there are at first. Refuses a prompt that fits no pair."""
    question = Inner(rule).program.units[0]
    pairs = [{"left": a, "right": b} for a, b in zip(left.rows[:_PRICED], right.rows, strict=False)]
    prices = fitting(question.price_of, pairs) if question.price_of else []
    if question.key and not prices:
        fitting(question.key, pairs)
    sides = 1 if left is right else 2
    calls = len(left.rows) * len(right.rows) * sides // 2
    if not all_pairs:
        calls = min(calls, FIRST_WIDTH * (len(left.rows) + len(right.rows)) * sides // 2)
    return Quote(calls, calls * fmean(prices or [0]), question.service)
