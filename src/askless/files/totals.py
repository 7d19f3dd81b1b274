"""Recognise the total with which a table closes."""

import re

_TOTAL = re.compile(
    r"\W*((grand|sub|overall)[ -]?)?"
    r"(totals?|totale|totaal|totalt|sum|summe|summa|somme|suma|gesamt(summe|ergebnis)?|insgesamt"
    r"|ergebnis|razem|итого|всего|合计|合計|总计|総計|합계)"
    r"\b( g[eé]n[eé]ral| geral| \(.*\))?\W*",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"\W*\d[\d\W]*")


def is_total(cells: list[str], before: list[str]) -> bool:
    """Whether a last row says that it is a total, or has amounts where the rest is left blank.

    >>> is_total(["", "", "12.50"], before=["Ann", "tea", "2.50"])
    True
    >>> is_total(["Total Recall", "film", "1990"], before=["Alien", "film", "1979"])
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
