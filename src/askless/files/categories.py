"""Match a cell to the categories that a rule was learned from, however it is spelled."""

from collections import defaultdict
from collections.abc import Iterable

from askless.errors import suggest, warn
from askless.files.features import as_category, category_of

_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


class Categories:
    """Reads a column's cells as the `known` categories, and warns of the first that is new.

    >>> read = Categories("ward", ["north", "true", "AA", "Aa"])
    >>> read("North"), read(1.0), read("Aa")
    ('north', 'true', 'Aa')
    """

    def __init__(self, column: str, known: Iterable[str]) -> None:
        self._column, self._known = column, dict.fromkeys(known)
        self._spellings = by_meaning(self._known)
        self._warned = False

    def __call__(self, cell: object) -> str | None:
        category = category_of(cell)
        if category is None or category in self._known:
            return category
        if len(alike := self._alike(category)) == 1:
            return alike[0]
        self._warn(category, alike or self._known)
        return category

    def _alike(self, category: str) -> list[str]:
        return self._spellings.get(_meaning(category), [])

    def _warn(self, category: str, choices: Iterable[str]) -> None:
        if not self._warned:
            self._warned = True
            warn(
                f'In column "{self._column}", "{category}" is new to the rule, so it equals none '
                f"of its categories. {suggest(category, choices)}"
            )


class ExactCategories(Categories):
    """For version 1, which lists only the categories that it tests, so `AA` may not be `Aa`."""

    def __call__(self, cell: object) -> str | None:
        category = as_category(cell)
        if category and category not in self._known and (alike := self._alike(category)):
            self._warn(category, alike)
        return category


def by_meaning(categories: Iterable[str]) -> dict[str, list[str]]:
    """Group those that differ only in case, spacing, leading zeros or the spelling of a flag."""
    groups = defaultdict(list)
    for category in categories:
        groups[_meaning(category)].append(category)
    return dict(groups)


def warn_of_spellings(column: str, categories: Iterable[str]) -> None:
    """They are kept apart, since letter case can matter, as it does in a genotype."""
    for first, *others in by_meaning(categories).values():
        if others:
            warn(
                f'In column "{column}", "{first}" and "{others[0]}" count as different. '
                "If they mean the same, spell them alike."
            )
            return


def _meaning(category: str) -> str:
    text = " ".join(category.casefold().split())
    return text.lstrip("0") or "0" if text.isdecimal() else _FLAGS.get(text, text)
