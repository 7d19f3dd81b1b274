"""Cells that know more than their text says. To a check they are just text."""


class Typed(str):
    """A workbook's number, date or Boolean, which goes back into a workbook as one."""

    value: object


class Ambiguous(str):
    """A cell such as 3.894, in a table that has decimal commas."""
