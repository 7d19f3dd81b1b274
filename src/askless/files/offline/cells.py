"""Outcomes as people write them in a table."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askless.errors import InputError, InputWarning
from askless.logic.outcomes import FAILED, FALSE, MAYBE, TRUE, UNASKED

SPELLINGS = ("0", "unknown", "1", "failed", "")
"""How askless writes each outcome."""

_OUTCOMES = {
    **dict.fromkeys(("1", "1.0", "1,0", "1.00", "1,00", "true", "t", "yes", "y"), TRUE),
    **dict.fromkeys(("0", "0.0", "0,0", "0.00", "0,00", "false", "f", "no", "n"), FALSE),
    **dict.fromkeys(("pass", "passed", "positive", "pos"), TRUE),
    **dict.fromkeys(("fail", "negative", "neg"), FALSE),
    "unknown": MAYBE,
    **dict.fromkeys(("failed", "error", "crashed"), FAILED),
    **dict.fromkeys(("", "n/a", "na", "#n/a"), UNASKED),
}
_RARE_CRASHES = 0.02

ADVICE = (
    "Write yes or no, pass or fail, 1 or 0, unknown, or error for a check that crashed. "
    "Leave it blank if the check was not asked."
)


def read_outcome(cell: str) -> int | None:
    """The outcome in a cell, or None if it holds something else. A blank or N/A is unasked."""
    return _OUTCOMES.get(cell.strip().lower())


def outcomes_of(column: str, spellings: Sequence[str], cells: NDArray[Any]) -> NDArray[np.uint8]:
    """A column's outcomes, given each cell as its place in a list of valid spellings."""
    counts = np.bincount(cells, minlength=len(spellings)).tolist()
    used = +Counter(dict(zip(spellings, counts, strict=True)))
    outcomes = [read_outcome(spelling) for spelling in spellings]
    if failed := [at for at, each in enumerate(spellings) if counts[at] and _is_failed(each)]:
        meaning = _meaning_of_failed(column, used, FALSE in outcomes)
        outcomes = [meaning if at in failed else each for at, each in enumerate(outcomes)]
    result: NDArray[np.uint8] = np.array(outcomes, np.uint8)[cells]
    return result


def _is_failed(cell: str) -> bool:
    return cell.strip().lower() == "failed"


def _meaning_of_failed(column: str, cells: Counter[str], log_has_false: bool) -> int:
    """Whether "failed" is false in a column, as people mean it, or a crash, as askless writes it.

    >>> _meaning_of_failed("visa", Counter(["Passed", "Failed"]), False) == FALSE
    True
    """
    words = Counter[str]()
    for cell, count in cells.items():
        words[cell.strip().lower()] += count
    has_false = FALSE in map(read_outcome, words)
    if not has_false and {"pass", "passed"} & words.keys():
        return FALSE
    if has_false and "fail" not in words:
        return FAILED
    question = (
        f'in column "{column}", "failed" could mean that the answer was no, or that the check '
        'crashed. Write "no" for the first, and "error" for the second.'
    )
    # Programs that follow the manual write 1 or True beside "failed", so those are not refused.
    is_typed = any(read_outcome(cell) == TRUE for cell in cells.keys() - {"1", "True"})
    if words["failed"] > _RARE_CRASHES * (words.total() - words[""]):
        if "fail" in words or (is_typed and not log_has_false):
            raise InputError(question)
        warnings.warn(f"I{question[1:]} It is read as a crash.", InputWarning, stacklevel=1)
    return FAILED
