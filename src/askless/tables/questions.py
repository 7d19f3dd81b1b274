"""What a table asks of each item: true or false, or a label. Either answer becomes an integer."""

import difflib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from reprlib import repr as abridged
from statistics import median
from typing import Any

import numpy as np

from askless.budget.guarantee.table_limits import UNKNOWN_ANSWER, LabelLimits, Limits, RuleLimits
from askless.budget.guarantee.terms import Budget
from askless.errors import InputError, suggest
from askless.store import values

MOST_LABELS = 1000

_LONGEST_LABEL = 200  # characters
_SENTENCE_WORDS = 6
_TO_TELL_SENTENCES, _TO_TELL_FREE_TEXT = 24, 200  # answers
_MOST_DISTINCT = 0.97
_TO_TELL_MISSPELLING, _TO_TELL_ABSENCE = 128, 1000  # answers


class Question:
    """A rule's. One instance serves one table."""

    answer_type: Any = np.int8
    tolerance: float | None = None
    round_growth = 0.07
    """Of the answers bought so far. Smaller rounds learn a little faster, but need more fits."""
    needs_a_look = False
    """Whether one answer may show that the question will not do."""

    def __init__(self, budget: Budget) -> None:
        self.limits: Limits = RuleLimits(budget)

    @property
    def known_answers(self) -> list[int]:
        return [1]

    def number(self, answer: Any) -> int:
        return UNKNOWN_ANSWER if answer is None else int(answer)

    def meaning(self, number: int) -> Any:
        return None if number < 0 else bool(number)

    def note(self, answer: Any) -> int:
        """`number`, for an answer that was bought."""
        return self.number(answer)

    def check(self) -> None:
        """Refuse to go on, if the answers so far show that it is of no use."""

    def dump(self, numbers: Any) -> list[str]:
        """What another run must `load` to understand some answers."""
        return []

    def load(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.number(values.load(text))


@dataclass(frozen=True)
class LabelTerms:
    name: str
    max_error: float
    tolerance: float | None
    recalls: Mapping[Any, float]
    confidence: float
    choices: tuple[Any, ...]
    """All the labels, where they are known beforehand."""

    def __post_init__(self) -> None:
        if len(self.choices) > MOST_LABELS:
            raise self.too_many()
        for label in self.choices:
            self.check_tolerance(label)
        for label in self.recalls if self.choices else ():
            if not {*self.choices} >= (label if isinstance(label, frozenset) else {label}):
                raise self.absent(label, self.choices, "one of the choices.")

    def check_tolerance(self, label: object) -> None:
        if self.tolerance is not None and type(label) not in (int, float):
            raise InputError(
                f'tolerance is for numbers, but "{self.name}" gives {abridged(label)}. '
                "Drop it, or return a number."
            )

    def absent(self, label: object, labels: Iterable[object], where: str) -> InputError:
        hint = suggest(str(label), map(str, labels))
        return InputError(f"min_recall names {label!r}, which is not {where} {hint}")

    def too_many(self, example: str = "") -> InputError:
        return InputError(
            f'"{self.name}" gives free text or too many labels to learn{example}: the limit is '
            f"{MOST_LABELS:,}. Ask it to choose from a list, and give that as choices. "
            "For a number, give a tolerance."
        )


class LabelQuestion(Question):
    """A label's number is its hash, so that every run has the same without asking another.

    `None` is one more label, to be learned and counted like the rest.
    """

    answer_type = np.int64
    round_growth = 0.12

    def __init__(self, terms: LabelTerms) -> None:
        self._terms, self.tolerance = terms, terms.tolerance
        self._labels: dict[int, Any] = {}
        self._numbers: dict[Any, int] = {}
        self._seen: Counter[Any] = Counter()
        """The answers that were bought, but for `None`."""
        recalls = {self.number(label): share for label, share in terms.recalls.items()}
        for label in terms.choices:
            self.number(label)
        limits = terms.max_error, recalls, terms.confidence, terms.tolerance, self._labels
        self.limits = LabelLimits(*limits)
        self.needs_a_look = not terms.choices

    @property
    def known_answers(self) -> list[int]:
        return [*self._labels]

    def number(self, answer: Any) -> int:
        if (number := self._numbers.get(answer)) is None:
            same = float(answer) if isinstance(answer, int) and abs(answer) < 2**53 else answer
            number = int.from_bytes(blake2b(values.digest(same), digest_size=7).digest())
            self._numbers[answer], self._labels[number] = number, answer
        return number

    def meaning(self, number: int) -> Any:
        return self._labels[number] if number > 0 else None

    def note(self, answer: Any) -> int:
        if answer is not None:
            self._seen[answer] += 1
            self.needs_a_look = False
        return self.number(answer)

    def check(self) -> None:
        terms, seen, answers = self._terms, [*self._seen], self._seen.total()
        for label in seen if terms.tolerance is not None else ():
            terms.check_tolerance(label)
        listed = {*terms.choices}
        others = Counter({each: n for each, n in self._seen.items() if each not in listed})
        if terms.tolerance is None and 10 * others.total() > answers and _is_free_text(others):
            raise terms.too_many(f", such as {abridged(next(iter(others)))}")
        if any(isinstance(each, frozenset) for each in seen):
            for tag in (each for each in terms.recalls if not isinstance(each, frozenset)):
                raise InputError(
                    f"min_recall names the tag {tag!r}, but a set of tags is one answer. "
                    "To protect a tag, ask about it with a Rule."
                )
        for label in terms.recalls.keys() - {*seen, *terms.choices}:
            names = [str(each).casefold() for each in seen]
            is_near = difflib.get_close_matches(str(label).casefold(), names, cutoff=0.8)
            if answers >= (_TO_TELL_MISSPELLING if is_near else _TO_TELL_ABSENCE):
                where = f"among {answers:,} answers. If it is only rare, give choices."
                raise terms.absent(label, seen, where)

    def dump(self, numbers: Any) -> list[str]:
        known = filter(self._labels.__contains__, np.unique(numbers).tolist())
        return [values.dump(self._labels[each]) for each in known]


def _is_free_text(seen: Counter[Any]) -> bool:
    """Sets of tags may combine in many ways, so there it goes by the tags."""
    if sets := [each for each in seen if isinstance(each, frozenset)]:
        return len(frozenset().union(*sets)) > MOST_LABELS
    texts = [each for each in seen if isinstance(each, str)] or [""]
    are_sentences = median(len(text.split()) for text in texts) >= _SENTENCE_WORDS
    enough = _TO_TELL_SENTENCES if are_sentences else _TO_TELL_FREE_TEXT
    never_repeats = seen.total() >= enough and len(seen) > _MOST_DISTINCT * seen.total()
    is_long = 2 * sum(seen[text] for text in texts if len(text) > _LONGEST_LABEL) > seen.total()
    return never_repeats or is_long or len(seen) > MOST_LABELS
