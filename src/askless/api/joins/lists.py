"""A join's lists: their rows, what is compared of them, and the shape of the result."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from askless.api.running import is_frame, table_of
from askless.budget.guarantee.table_limits import Integers
from askless.errors import InputError, suggest
from askless.runtime.checks import Resource
from askless.runtime.features import Feature, listed_features
from askless.runtime.fields import field_names, field_of, is_blank
from askless.tables.joins.candidates import Candidates
from askless.tables.joins.similarity import Similarity
from askless.tables.joins.vectors import views_of

On = Feature | Sequence[Feature] | Mapping[str, str]
Fetch = Callable[[Resource], list[Any]]

_TWO_NAMES = ' For two names, give on={"name": "title"} or --on name=title.'


class Lists:
    """`right` is None for a list's duplicates.

    Attributes:
        rows: Those of both lists, which are numbered together.
        shown: What stands for each row in a forecast's examples.
    """

    def __init__(self, left: Any, right: Any) -> None:
        self._given = left, left if right is None else right
        self._lists = [[*table_of(each)[0]] for each in (left, right) if each is not None]
        self.rows = self.shown = [row for each in self._lists for row in each]
        size = len(self._lists[0])
        self._sides = range(size), range(0 if right is None else size, len(self.rows))

    def candidates(self, on: On, fetch: Fetch) -> Candidates | None:
        """None if there is no pair at all."""
        if not all(self._lists) or len(self.rows) < 2:
            return None
        names = [*on.items()] if isinstance(on, Mapping) else [(e, e) for e in listed_features(on)]
        if not names:
            raise InputError('on names what to compare, as in on="name".')
        if len(self._lists) == 1 and any(left != right for left, right in names):
            raise InputError("One list has one name for each field. Give on as that name.")
        views = [view for pair in names for view in self._views(pair, fetch)]
        return Candidates(Similarity(views), self._sides)

    def shaped(self, keys: Integers) -> Any:
        left, right = np.divmod(keys, max(len(self.rows), 1))
        if not all(map(is_frame, self._given)):
            return [(self.rows[a], self.rows[b]) for a, b in zip(left, right, strict=True)]
        from askless.runtime.executors.frames import side_by_side

        return side_by_side(self._given[0], left, self._given[1], right - self._sides[1].start)

    def _views(self, names: tuple[Feature, Feature], fetch: Fetch) -> list[Any]:
        if isinstance(names[0], Resource):
            return views_of(fetch(names[0]), f'"{names[0].name}"')
        lists, values = self._lists, []
        for name, rows in zip(names, lists, strict=False):
            values += (own := [name(e) if callable(name) else field_of(e, name) for e in rows])
            if isinstance(name, str) and all(map(is_blank, own)):
                fields = field_names(rows[0])
                hint = suggest(name, map(str, fields)) if fields else "For texts, give on=str."
                side = "the left list" if rows is lists[0] else "the right list"
                hint += _TWO_NAMES * (len(lists) > 1)
                raise InputError(f'on names "{name}", but {side} has no values for it. {hint}')
        if self.shown is self.rows and isinstance(values[0], str):
            self.shown = values
        return views_of(values, f'"{getattr(names[0], "__name__", names[0])}"')
