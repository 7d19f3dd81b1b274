"""Outcomes as people write them in a table."""

from askless.logic.outcomes import FAILED, FALSE, MAYBE, TRUE, UNASKED

SPELLINGS = ("0", "unknown", "1", "failed", "")
"""How askless writes each outcome."""

_OUTCOMES = {
    **dict.fromkeys(("1", "1.0", "1,0", "1.00", "1,00", "true", "t", "yes", "y"), TRUE),
    **dict.fromkeys(("0", "0.0", "0,0", "0.00", "0,00", "false", "f", "no", "n"), FALSE),
    "unknown": MAYBE,
    "failed": FAILED,
    "": UNASKED,
}


def read_outcome(cell: str) -> int | None:
    """The outcome in a cell, or None if it holds something else. A blank is unasked."""
    return _OUTCOMES.get(cell.strip().lower())
