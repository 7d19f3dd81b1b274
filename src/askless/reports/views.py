"""One layout for every result, shown in a terminal, in a notebook or as text."""

import dataclasses
import html
import io
import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from askless.reports.wording import label_cell

if TYPE_CHECKING:
    from rich.console import RenderableType

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Grid(NamedTuple):
    """A table whose first column is text and whose others are figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = str | Grid


class View:
    """Gives a dataclass its views. It only has to list its `blocks`."""

    def blocks(self) -> Iterator[Block]:
        raise NotImplementedError

    def lead(self) -> Iterator[str]:
        """Its first blocks, which a page has above its pictures."""
        return iter(())

    def headlines(self) -> dict[str, str]:
        """The few figures that a page leads with."""
        return {}

    def to_dict(self) -> dict[str, Any]:
        """The same content as plain data, ready for JSON."""
        assert dataclasses.is_dataclass(self)
        return dataclasses.asdict(
            self,
            dict_factory=lambda pairs: {
                name: label_cell(each) if isinstance(each, frozenset) else each
                for name, each in pairs
            },
        )

    def __rich__(self) -> "RenderableType":
        from rich import box
        from rich.console import Group
        from rich.table import Column, Table
        from rich.text import Text

        def render(block: Block) -> "RenderableType":
            if isinstance(block, str):
                return Text(visible(block))
            first, *others = block.header
            figures = (Column(title, justify="right", overflow="fold") for title in others)
            style: dict[str, Any] = {"box": box.SIMPLE_HEAD, "pad_edge": False, "padding": (0, 0)}
            table = Table(Column(first, overflow="fold"), *figures, **style)
            for row in block.rows:
                table.add_row(*(Text(visible(cell)) for cell in row))
            return table

        return Group(*map(render, self.blocks()))

    def __repr__(self) -> str:
        from rich.console import Console

        text = io.StringIO()
        Console(file=text, width=120, color_system=None, force_jupyter=False).print(self)
        return "\n".join(line.rstrip() for line in text.getvalue().splitlines())

    def _repr_html_(self) -> str:
        return "\n".join(map(_html, self.blocks()))

    def details(self) -> str:
        """As HTML, all that follows the lead."""
        return "\n".join(map(_html, islice(self.blocks(), len([*self.lead()]), None)))


def visible(text: str) -> str:
    """Users' text with its control characters shown, so that a terminal does not obey them."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def figure(value: float) -> str:
    """A cost with four significant digits, and no exponent in the usual range.

    >>> figure(12096.6), figure(0.38994), figure(0.0)
    ('12,097', '0.3899', '0')
    """
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.4g}"
    text = f"{value:,.{max(0, 3 - math.floor(math.log10(abs(value))))}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def times(saving: float | None) -> str:
    """A ratio, or a dash where there is none."""
    return f"{saving:,.{2 * (saving < 100)}f}×" if saving else "-"


def percent(share: float | None) -> str:
    """A share, or a dash where there is none."""
    return "-" if share is None else f"{share:.1%}"


def duration(seconds: float) -> str:
    """A time in the unit that suits it.

    >>> duration(0.0421)
    '42.1 ms'
    """
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{figure(float(f'{seconds / size:.3g}'))} {unit}"
    return f"{seconds * 1e9:.0f} ns" if seconds else "0"


def abridged(names: Sequence[str], most: int = 40) -> str:
    """Names in a row, with a count in place of the end of a long list."""
    rest = f", and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def _html(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{html.escape(block)}</p>"

    def row(cells: Sequence[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(row(cells, "td") for cells in block.rows)
    return f"<table><thead>{row(block.header, 'th')}</thead><tbody>{body}</tbody></table>"
