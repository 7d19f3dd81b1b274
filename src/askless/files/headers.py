"""Find a table's header among its first rows, and name its columns."""

import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import count, dropwhile
from typing import NamedTuple

Cells = list[str]

_NUMBER = re.compile(r"\W*\d[\d\W]*")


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


def number_repeats(names: Cells) -> Cells:
    """
    >>> number_repeats(["id", "tag", "tag", "tag_2"])
    ['id', 'tag_1', 'tag_3', 'tag_2']
    """
    counts = Counter(names)

    def numbered(name: str) -> Iterator[str]:
        return (each for number in count(1) if (each := f"{name}_{number}") not in counts)

    free = {name: numbered(name) for name in counts if counts[name] > 1}
    return [next(free[name]) if name in free else name for name in names]


def _skip_title(rows: Sequence[Cells]) -> int:
    """Skip comments, and narrow rows above a table if they are set off or plainly no header.

    Any other lone cell could as well be the header of a table with one column.
    """
    widths = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    filled = [position for position, width in enumerate(widths) if width]
    filled = list(dropwhile(lambda at: _is_comment(rows[at], rows[filled[-1]]), filled)) or filled
    widest_above = 0
    for place, at in enumerate(filled):
        below = [rows[position] for position in filled[place + 1 :]]
        is_wide = bool(below) and statistics.median_low(map(len, below)) > 1
        if is_wide and widths[at] >= 2 * widest_above > 0:
            is_set_off = len(rows[at - 1]) > 1 or not widths[at - 1]
            if (widest_above == 1 and is_set_off) or _heads_numbers(rows[at], below):
                return at
        widest_above = max(widest_above, widths[at])
    return filled[0]


def _is_comment(cells: Cells, last_row: Cells) -> bool:
    """A header may start with # too, as in `#,name` or `# of items`."""
    is_lone = filled_width(cells) == 1 < filled_width(last_row)
    return cells[0].startswith("#") and (is_lone or ":" in cells[0] or cells == ["#"])


def _heads_numbers(cells: Cells, below: Sequence[Cells]) -> bool:
    """Whether a row is all words, over a column of numbers or dates."""
    if any(map(_NUMBER.fullmatch, cells)) or any(len(row) != len(cells) for row in below):
        return False
    return any(all(map(_NUMBER.fullmatch, column)) for column in zip(*below, strict=True))


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()
