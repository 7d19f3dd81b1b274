"""Reads a model's reply as yes or no, or as a number. Whatever is in doubt is not an answer."""

import re

_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.S)
_MARKUP = re.compile(r'[*_`#"“”]')
_LABEL = re.compile(r"\A(?:final )?(?:answer|verdict|score|rating)\s*:\s*")
_REFUSAL = re.compile(
    r"\b(?:sorry|as an ai|(?:not |un)(?:sure|certain)|hard to (?:say|tell)"
    r"|(?:can ?not|can't|unable to) (?:say|tell|determine)"
    r"|i (?:can ?not|can't|won't|will not|refuse|(?:don't|do not) know)"
    r"|i(?: am|'m) (?:unable|not able))\b"
)
_PAUSE = r"(?:$| *[.,;:!\n—–]| +- )"
_VERDICT = re.compile(rf"(yes|no){_PAUSE}")
_NUMBER = r"[0-9]{1,15}(?:\.[0-9]+)?"
# Words may follow a bare number only on another line, since "1. First of all" begins a list.
_SCORE = re.compile(
    rf"(?P<number>[+-]?{_NUMBER})"
    rf"(?: *(?:/|out of) *(?P<top>{_NUMBER})(?:{_PAUSE}\D*)?|\.? *(?:\n\D*)?)"
)


def yes_or_no(reply: str) -> bool | None:
    """The reply's first word, if that stands apart and the rest does not have its opposite.

    >>> yes_or_no("Yes."), yes_or_no("**No**, it is not"), yes_or_no("No doubt, yes")
    (True, False, None)
    """
    text = _answer_in(reply)
    if not (found := _VERDICT.match(text)) or len({*re.findall(r"\b(?:yes|no)\b", text)}) > 1:
        return None
    return found[1] == "yes"


def number(reply: str, scale: tuple[float, float] | None = None) -> float | None:
    """The number that begins the reply, if there is no other and it is on the scale.

    >>> number("7/10"), number("7 or 8"), number("4/5", scale=(0, 10))
    (7.0, None, None)
    """
    if not (found := _SCORE.fullmatch(_answer_in(reply))):
        return None
    value, top = float(found["number"]), found["top"]
    if top and (value > float(top) or (scale and float(top) != scale[1])):
        return None
    return value if not scale or scale[0] <= value <= scale[1] else None


def _answer_in(reply: str) -> str:
    """The reply in lower case, without what surrounds an answer. Nothing if it declines."""
    text = _MARKUP.sub("", _THOUGHTS.sub("", reply)).lower().replace("’", "'").replace("\r", "")
    return "" if _REFUSAL.search(text) else _LABEL.sub("", text.strip()).strip("'")
