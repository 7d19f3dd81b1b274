"""Find a table's header among its first rows, and name its columns."""

import statistics
import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

Cells = list[str]


class Header(NamedTuple):
    """Where a header is, and how convincing: of two readings, the greater is the better."""

    matches: int
    """How many expected names it holds."""
    fit: float
    """The share of the rows below that are as wide as it is."""
    width: int
    width_below: float
    """Decides one-column readings, so that a wider table under a bare title is not taken as one."""
    position: int


def find_header(rows: Sequence[Cells], expected: Collection[str]) -> Header:
    """The first row with the most expected names, or else the first that is not a title."""
    if not any(map(filled_width, rows)):
        return Header(0, 0, 0, 0, 0)
    wanted = set(map(_fold, expected))
    matches = [len(wanted.intersection(map(_fold, set(cells)))) for cells in rows]
    position = matches.index(max(matches)) if any(matches) else _skip_title(rows)
    width = len(rows[position])
    below = [len(cells) for cells in rows[position + 1 :] if filled_width(cells)] or [width]
    fit = below.count(width) / len(below) if width > 1 else 0
    return Header(matches[position], fit, width, statistics.median(below), position)


def name_columns(cells: Cells, expected: Collection[str]) -> list[str]:
    """Header cells without stray spaces, spelled as the expected names that they match.

    >>> name_columns([" Cost", "a", "A", "Note", ""], ["cost", "a"])
    ['cost', 'a', 'A', 'Note']
    """
    names = [cell.strip() for cell in cells[: filled_width(cells)]]
    exact = set(expected).intersection(names)
    spellings = {_fold(name): name for name in expected if name not in exact}
    return [name if name in exact else spellings.get(_fold(name), name) for name in names]


def filled_width(cells: Cells) -> int:
    """How many cells there are, without the blank ones at the end."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _skip_title(rows: Sequence[Cells]) -> int:
    """A title is lone cells above a wider table, padded or set off by an empty row.

    Any other lone cell could as well be the header of a table with one column.
    """
    widths = [filled_width(cells) for cells in rows]
    filled = [position for position, width in enumerate(widths) if width]
    wide = next((position for position in filled if widths[position] > 1), 0)
    set_off = wide > 0 and (len(rows[wide - 1]) > 1 or not widths[wide - 1])
    below = [len(rows[position]) for position in filled if position > wide]
    return wide if set_off and below and statistics.median_low(below) > 1 else filled[0]


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()
