"""Cells whose text, read by itself, would not give their value. To a check they are just text."""


class Formatted(str):
    """A workbook's cell as Excel shows it, such as 15%."""

    stored: str
    """Its value without the format, such as 0.153."""


class Ambiguous(str):
    """A cell such as 3.894, in a table that has decimal commas."""


def unformatted(cell: object) -> str:
    if isinstance(cell, Formatted):
        return cell.stored
    return cell if isinstance(cell, str) else str(cell)
