"""Reads a model's reply as yes or no, a number or a label. Whatever is in doubt is no answer."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from askless.errors import InputError
from askless.options import within

_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>", re.S)
_FENCE = re.compile(r"\A```\w*\s(.*)```\Z", re.S)
_MARKUP = re.compile(r'[*`"“”«»「」]|^\s*#+', re.M)
_LABEL = re.compile(r"\A(?:final )?(?:answer|verdict|score|rating|label|category)\s*:\s*")
_REFUSAL = re.compile(
    r"\b(?:sorry|as an ai|(?:not |un)(?:sure|certain)|hard to (?:say|tell)"
    r"|(?:can ?not|can't|unable to) (?:say|tell|determine)"
    r"|i (?:can ?not|can't|won't|will not|refuse|(?:don't|do not) know)"
    r"|i(?: am|'m) (?:unable|not able))\b"
)
_PAUSE = r"(?:$| *[.,;:!\n—–。，、！：،।]| +- )"
_FIRST_WORD = re.compile(rf"¡?(\S+?){_PAUSE}")
_NUMBER = r"[0-9]{1,15}(?:\.[0-9]+)?"
# Words may follow a bare number only on another line, since "1. First of all" begins a list.
_SCORE = re.compile(
    rf"(?P<number>[+-]?{_NUMBER})"
    rf"(?: *(?:/|out of) *(?P<top>{_NUMBER})(?:{_PAUSE}\D*)?|\.? *(?:\n\D*)?)"
)
_ANSWER_KEYS = "answer", "label", "score", "verdict", "rating", "category", "result"
_REASON_KEYS = "reason", "reasoning", "explanation", "rationale"
_NO_ANSWER_KEY = re.compile(r"error|refusal|confidence|(is_)?(no[nt]|un|ir)")
_LANGUAGES = [
    [side.split(",") for side in pair.split("/")]
    for pair in """yes/no true/false sí,sì,si/no oui/non sim/não ja/nein,nee,nej,nei да/нет,не
    так/ні tak/nie ano,áno,da/ne,nu igen/nem kyllä/ei evet/hayır ναι/όχι ya/tidak có/không
    是,是的,对,對/否,不,不是,不对 はい/いいえ 예,네/아니요,아니오 نعم/لا بله/خیر,نه כן/לא
    हाँ,हां/नहीं ใช่/ไม่,ไม่ใช่""".split()  # noqa: SIM905
]


class Form(NamedTuple):
    """The kind of answer that a question wants.

    Attributes:
        system: The system message, unless the user gives one.
        instruction: What is added to it in any case.
        is_whole: Whether a reply that was cut short could not have become another answer.
    """

    wanted: str
    schema: dict[str, Any]
    read: Callable[[str], object]
    is_whole: Callable[[str], bool]
    system: str = ""
    instruction: str = ""
    choices: tuple[Any, ...] = ()


def unwrapped(reply: str) -> tuple[str, str]:
    """The text of a reply's answer, and its reason, without any thoughts or JSON around them.

    >>> unwrapped('Hmm.</think>{"reason": "It purrs.", "answer": true}')
    ('true', 'It purrs.')
    """
    is_json = reply.lstrip().startswith('{"')
    text = _FENCE.sub(r"\1", (reply if is_json else _THOUGHTS.sub("", reply)).strip()).strip()
    try:
        fields = {key.lower(): value for key, value in json.loads(text, parse_float=str).items()}
    except (ValueError, AttributeError, RecursionError):
        return text, text
    keys = [key for key in _ANSWER_KEYS if key in fields][:1] or [
        key for key in fields if key not in _REASON_KEYS and not _NO_ANSWER_KEY.match(key)
    ]
    answer = fields[keys[0]] if len(keys) == 1 and not fields.get("error") else ""
    reason = next((str(fields[key]) for key in _REASON_KEYS if key in fields), "")
    return answer if isinstance(answer, str) else json.dumps(answer), reason


def yes_or_no(reply: str) -> bool | None:
    """The reply's first word, if that stands apart and the rest does not have its opposite.

    >>> yes_or_no("Да."), yes_or_no("**No**, it is not"), yes_or_no("No doubt, yes")
    (True, False, None)
    """
    text = _answer_in(reply)
    first, words = (found := _FIRST_WORD.match(text)) and found[1], {*re.findall(r"\w+", text)}
    languages = [(yes, no) for yes, no in _LANGUAGES if first in yes + no]
    if not languages or any(words & {*yes} and words & {*no} for yes, no in languages):
        return None
    return first in languages[0][0]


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


def choice(reply: str, choices: Mapping[str, Any]) -> Any:
    """The choice that is the whole reply, or begins it where no other is named."""
    if (whole := _plain(reply).rstrip(".。")) in choices:  # One may be "unsure".
        return choices[whole]
    text = _answer_in(reply)
    words = (each for each in choices if not each.isdigit())  # Or "4.7" would be 4.
    starts = [each for each in words if re.match(re.escape(each) + _PAUSE, text)]
    rest = text[len(first := max(starts, key=len, default="")) :]
    others = (re.search(rf"\b{re.escape(each)}\b", rest) for each in choices if each != first)
    return choices[first] if starts and not any(others) else None


YES_OR_NO = Form(
    "yes or no",
    {"type": "string", "enum": ["yes", "no"]},
    yes_or_no,
    is_whole=lambda reply: len(reply.split()) == 1 and yes_or_no(reply) is not None,
    system="Answer with one word: yes or no.",
)


def one_number(scale: Any) -> Form:
    wanted = "one number"
    if scale is not None:
        if not isinstance(scale, tuple | list) or len(scale) != 2:
            raise InputError(
                f"scale must be the lowest and highest score, as in (0, 10), not {scale!r}."
            )
        low = within(scale[0], "The lowest score", -1e15, 1e15)
        scale = low, within(scale[1], "The highest score", low, 1e15)
        wanted += f" from {scale[0]:g} to {scale[1]:g}"

    def is_whole(reply: str) -> bool:
        """On a scale of whole numbers, "7" is whole where "1" might have been "10"."""
        digits = reply.strip()
        return bool(scale and digits.isdecimal() and 1 < scale[1] < 10 * (int(digits) or 1e15))

    read, system = partial(number, scale=scale), "Answer with one number and nothing else."
    return Form(wanted, {"type": "number"}, read, is_whole, system)


def one_of(given: Iterable[Any]) -> Form:
    if isinstance(given, str):
        raise TypeError(f"choices is a list of labels, not the text {given!r}.")
    labels = tuple(given)
    choices = {_plain(str(each)).rstrip(".。"): each for each in labels}
    if len(choices) < max(len(labels), 2) or "" in choices:
        raise InputError(
            "choices must be two or more labels that differ in more than their letter case, "
            f"not {labels[:12]}."
        )
    meanings = given if isinstance(given, Mapping) else {}
    listed = (json.dumps(str(each), ensure_ascii=False) for each in labels)
    wanted = "one of " + ", ".join(
        f"{text} ({meanings[each]})" if meanings else text
        for text, each in zip(listed, labels, strict=True)
    )
    return Form(
        wanted,
        {"type": "string", "enum": [*map(str, labels)]},
        partial(choice, choices=choices),
        is_whole=lambda reply: (
            [e for e in choices if e.startswith(_plain(reply))] == [_plain(reply)]
        ),
        instruction=f"Answer with {wanted}, and nothing else.",
        choices=labels,
    )


def _plain(reply: str) -> str:
    """In lower case, without what surrounds an answer."""
    text = _MARKUP.sub("", reply).lower().replace("’", "'").replace("\r", "").replace("_", " ")
    return _LABEL.sub("", text.strip()).strip("'")


def _answer_in(reply: str) -> str:
    """The same, or nothing if it declines."""
    return "" if _REFUSAL.search(text := _plain(reply)) else text
