"""Find a table's header among its first rows, and name its columns."""

import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count, takewhile
from typing import NamedTuple

Cells = list[str]

_HEAD_ROWS = 30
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


def first_rows(rows: Iterable[Cells]) -> list[Cells]:
    """Enough of them to find the header in, however far down the table starts."""
    head, filled = [], 0
    for cells in rows:
        head.append(cells)
        if (filled := filled + bool(filled_width(cells))) == _HEAD_ROWS:
            break
    return head


def _skip_title(rows: Sequence[Cells]) -> int:
    """Skip comments, and narrow rows above a table if they are set off or plainly no header.

    Any other lone cell could as well be the header of a table with one column.
    """
    places = [position for position, cells in enumerate(rows) if filled_width(cells)]
    places = places[_count_comments([rows[at] for at in places]) :]
    above: list[int] = []  # the filled columns of the widest row so far
    for count_above, at in enumerate(places):
        columns = [column for column, cell in enumerate(rows[at]) if cell.strip()]
        below = [rows[position] for position in places[count_above + 1 :]]
        if (
            below
            and statistics.median_low(map(len, below)) > 1
            and len(columns) >= 2 * len(above) > 0
        ):
            is_apart = not filled_width(rows[at - 1])
            if above[0] > columns[0]:  # It may be a header with a blank above the row numbers.
                is_title = is_apart and _heads_numbers(rows[at], below)
            else:
                is_set_off = len(above) == 1 and (is_apart or len(rows[at - 1]) > 1)
                is_title = is_set_off or _heads_numbers(rows[at], below)
            if is_title:
                return at
        above = max(above, columns, key=len)
    return places[0]


def _count_comments(rows: Sequence[Cells]) -> int:
    """A row that starts with # may be the header all the same, as `#,name` or `# of items` is."""
    marked = len(list(takewhile(lambda cells: cells[0].startswith("#"), rows)))
    if marked == len(rows):
        return 0
    first, *below = rows[marked:]
    width = statistics.median_high(map(len, rows[marked:]))
    for at, cells in enumerate(rows[:marked]):
        if len(cells) != width or filled_width(cells) == 1 < filled_width(first) or cells == ["#"]:
            continue
        is_remark = ": " in cells[0] or (width == 1 and bool(re.search(r"\d{4}", cells[0])))
        has_rival = at < marked - 1 or (bool(below) and _heads_numbers(first, below))
        if " " not in cells[0] or not (is_remark or has_rival):
            return at
    return marked


def _heads_numbers(cells: Cells, below: Sequence[Cells]) -> bool:
    """Whether a row is all words, over a column of numbers or dates."""
    if any(map(_NUMBER.fullmatch, cells)) or any(len(row) != len(cells) for row in below):
        return False
    return any(all(map(_NUMBER.fullmatch, column)) for column in zip(*below, strict=True))


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()
