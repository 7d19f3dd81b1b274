"""A value as an Excel number format shows it, in English."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+(?:\.0+)?|.', re.IGNORECASE
)
_PLACES = {"0": "0", "#": "", "?": " "}  # What each shows where there is no digit.
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)
_DAY_ZERO = datetime(1899, 12, 30)
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


def general(number: float) -> str:
    """The 15 digits that Excel keeps.

    >>> general(0.1 + 0.2), general(3.0), general(1e-5)
    ('0.3', '3', '0.00001')
    """
    if isinstance(number, int):
        return str(number)
    text = f"{number:.15g}"
    return f"{Decimal(text):f}" if 1e-9 <= abs(number) < 1e21 else text.upper()


def show_number(number: float, format: str) -> str:
    """Fractions and conditional formats are shown as `general`.

    >>> show_number(0.153, "0%"), show_number(-1234.5, "#,##0.00;(#,##0.00)")
    ('15%', '(1,234.50)')
    """
    sections = _sections(format)
    at = 1 if number < 0 else 2 if number == 0 else 0
    tokens = sections[at if at < len(sections) else 0]
    if not tokens or "@" in tokens or re.search(r"\[[<>=]|[?#]/", format):
        return general(number)
    value = Decimal(general(abs(number))).scaleb(2 * tokens.count("%"))
    if marks := [at for at, token in enumerate(tokens) if token.lower() in ("e+", "e-")]:
        text = _scientific(value, tokens, marks[0])
    else:
        text = _fixed(value, tokens)
    is_negative = number < 0 and len(sections) == 1 and re.search("[1-9]", text)
    return f"{'-' if is_negative else ''}{text.strip()}"


def show_moment(value: date | time | timedelta, format: str) -> str:
    """A date, a time of day or a length of time.

    >>> show_moment(datetime(2024, 2, 1, 15, 5), "d mmm yyyy h:mm AM/PM")
    '1 Feb 2024 3:05 PM'
    >>> show_moment(timedelta(hours=36), "[h]:mm")
    '36:00'
    """
    tokens = _sections(format)[0]
    codes = [token.lower() for token in tokens]
    decimals = max(len(code.partition(".")[2]) if code[0] == "s" else 0 for code in codes)
    elapsed = _elapsed(value)
    moment = _DAY_ZERO + abs(elapsed) if isinstance(value, timedelta) else _DAY_ZERO + elapsed
    with suppress(OverflowError):  # The last second of 9999 cannot be rounded up.
        moment += timedelta(seconds=0.5 / 10**decimals)
    hour = (moment.hour - 1) % 12 + 1 if {"am/pm", "a/p"} & {*codes} else moment.hour

    def show(at: int) -> str:
        code = codes[at]
        width = min(len(code), 2)
        if re.fullmatch(r"\[(h+|m+|s+)\]", code):
            total = (moment - _DAY_ZERO) // timedelta(seconds=_SECONDS[code[1]])
            return f"{total:0{len(code) - 2}}"
        if code in ("am/pm", "a/p"):
            return tokens[at].split("/")[moment.hour >= 12]
        match code[0]:
            case "y":
                return f"{moment.year}"[-2 if len(code) < 3 else 0 :]
            case "m" if len(code) < 3:
                return f"{moment.minute if _is_minute(codes, at) else moment.month:0{width}}"
            case "m":
                return _MONTHS.split()[moment.month - 1][: {3: 3, 5: 1}.get(len(code))]
            case "d" if len(code) < 3:
                return f"{moment.day:0{width}}"
            case "d":
                return _DAYS.split()[moment.weekday()][: 3 if len(code) == 3 else None]
            case "h":
                return f"{hour:0{width}}"
            case "s":
                fraction = f".{moment.microsecond:06}"[: decimals and decimals + 1]
                return f"{moment.second:0{code.count('s')}}{fraction}"
        return _literal(tokens[at])

    sign = "-" if isinstance(value, timedelta) and value.days < 0 else ""
    return sign + "".join(map(show, range(len(tokens)))).strip()


@lru_cache(maxsize=1024)
def _sections(format: str) -> list[list[str]]:
    """The tokens for positive numbers, and perhaps for negative ones, zero and text."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    match token[0]:
        case '"':
            return token[1:-1]
        case "\\":
            return token[1:]
        case "_" | "*":  # Padding.
            return ""
        case "[":  # A colour, or a currency and its region, as in [$€-407].
            return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""
    return token


def _split(tokens: list[str]) -> tuple[list[str], list[str]]:
    point = tokens.index(".") if "." in tokens else len(tokens)
    return tokens[:point], tokens[point:]


def _places(tokens: list[str]) -> list[str]:
    return [_PLACES[token] for token in tokens if token in _PLACES]


def _rounded(value: Decimal, decimals: int) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-decimals), context=_ROUNDING)


def _fixed(value: Decimal, tokens: list[str]) -> str:
    outline = "".join("0" if token in _PLACES else token[0] for token in tokens)
    if "0" not in outline:
        shown = general(float(value))
        return "".join(shown if each.lower() == "general" else _literal(each) for each in tokens)
    thousands = sum(map(len, re.findall(r"(?<=0),+(?![,0])", outline)))
    left, right = _split([token for token in tokens if token != ","])
    before, after = _places(left), _places(right)
    whole, _, fraction = f"{_rounded(value.scaleb(-3 * thousands), len(after)):f}".partition(".")
    whole, fraction = whole.lstrip("0").zfill(before.count("0")), fraction.rstrip("0")
    digits = [*whole]
    if "0,0" in outline:
        for at in range(len(digits) - 4, -1, -3):
            digits[at] += ","
    if not before:  # As in .00, which still shows the whole part.
        left, before = [*left, "#"], [""]
    # The first place takes all the digits that have no place of their own.
    spare = len(digits) - len(before) + 1
    digits = ["".join(digits[:spare]), *digits[spare:]] if spare > 0 else digits
    blanks = [""] * (len(before) - len(digits))
    filled = iter([*blanks, *digits, *fraction, *after[len(fraction) :]])
    return "".join(next(filled) if each in _PLACES else _literal(each) for each in left + right)


def _scientific(value: Decimal, tokens: list[str], mark: int) -> str:
    step, decimals = (len(_places(side)) for side in _split(tokens[:mark]))
    step = max(step, 1)
    exponent = value.adjusted() // step * step if value else 0
    if _rounded(value.scaleb(-exponent), decimals) >= 10**step:
        exponent += step
    sign = "-" if exponent < 0 else tokens[mark][1].strip("-")
    mantissa = _fixed(value.scaleb(-exponent), tokens[:mark])
    return f"{mantissa}{tokens[mark][0]}{sign}{_fixed(Decimal(abs(exponent)), tokens[mark + 1 :])}"


def _elapsed(value: date | time | timedelta) -> timedelta:
    if isinstance(value, time):
        value = datetime.combine(_DAY_ZERO, value)
    elif isinstance(value, date) and not isinstance(value, datetime):
        value = datetime.combine(value, time.min)
    return value if isinstance(value, timedelta) else value - _DAY_ZERO


def _is_minute(codes: list[str], at: int) -> bool:
    """An m is the month, unless it follows hours or comes before seconds."""
    units = [match[1] if (match := re.match(r"\[?([ymdhs])", code)) else "" for code in codes]
    return "".join(units[:at]).endswith("h") or "".join(units[at + 1 :]).startswith("s")
