"""Recognise the total with which a table closes."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress

from askless.errors import InputError
from askless.files.sheets.numerals import parse_numeral

_TOTAL = re.compile(
    r"\W*((grand|sub|overall)[ -]?)?"
    r"(totals?|totale|totaal|totalt|sum|summe|summa|somme|suma|gesamt(summe|ergebnis)?|insgesamt"
    r"|ergebnis|razem|итого|всего|合计|合計|总计|総計|합계)"
    r"\b( g[eé]n[eé]ral| geral| \(.*\))?\W*",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"\W*\d[\d\W]*")


def looks_like_total(cells: list[str], before: list[str]) -> bool:
    """Whether a last row says that it is a total, or has amounts where the rest is left blank.

    >>> looks_like_total(["", "", "12.50"], before=["Ann", "tea", "2.50"])
    True
    >>> looks_like_total(["Total Recall", "film", "1990"], before=["Alien", "film", "1979"])
    False
    """
    filled = [cell for cell in cells if cell.strip()]
    if _TOTAL.fullmatch(filled[0][:80]):
        return bool(re.search(r"\d", "".join(filled[1:])))
    amounts = filled[1:] if _TOTAL.match(filled[0][:80]) else filled
    is_unnamed = amounts is not filled or not cells[0].strip()
    lacks_text = any(
        above.strip() and not _AMOUNT.fullmatch(above) and not cell.strip()
        for cell, above in zip(cells, before, strict=False)
    )
    return is_unnamed and lacks_text and bool(amounts) and all(map(_AMOUNT.fullmatch, amounts))


def adds_up(last: list[str], rows: Iterable[list[str]]) -> bool:
    """Whether the last of some rows has their sum: in a column if it says so, or else in all.

    >>> rows = [["tea", "2,50"], ["cake", "4"], ["Total", "6,50"]]
    >>> adds_up(rows[-1], rows)
    True
    """
    amounts = {at: amount for at, cell in enumerate(last) if (amount := _amount(cell))}
    sums, terms = dict.fromkeys(amounts, 0.0), dict.fromkeys(amounts, 0)
    for cells in rows:
        for at in amounts:
            sums[at] += (amount := _amount("".join(cells[at : at + 1])))
            terms[at] += bool(amount)
    is_named = any(_TOTAL.match(cell[:80]) for cell in last)
    fewest = 2 if is_named else 3  # The sum of a few small numbers is easily met by chance.
    agreements = [
        terms[at] > fewest and math.isclose(sums[at] - amount, amount, abs_tol=0.005)
        for at, amount in amounts.items()
    ]
    return any(agreements) and (is_named or all(agreements))


def _amount(cell: str) -> float:
    with suppress(InputError):
        return parse_numeral(cell).value
    return 0.0
