"""Which of the labels' values, the classes, a true answer stands for."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from askless.errors import InputError, suggest
from askless.files.features import category_of

MAX_CLASSES = 50
_PLAINLY_TRUE = frozenset({"1", "true", "t", "yes", "y", "positive", "pos"})


def positive_classes(counts: Counter[Any], given: Any) -> list[Any]:
    """Those `given`. By default, the later of two classes, or all but the commonest of several.

    >>> positive_classes(Counter("aabbbc"), None), positive_classes(Counter([0, 1]), "0")
    (['a', 'c'], [0])
    """
    classes = sorted(counts)
    if given is None:
        commonest = max(classes, key=counts.__getitem__) if len(classes) > 2 else classes[0]
        return [each for each in classes if each != commonest]
    several = isinstance(given, Iterable) and not isinstance(given, str)
    wanted = list(dict.fromkeys(_find(each, classes) for each in (given if several else [given])))
    if not 0 < len(wanted) < len(classes):
        raise InputError(
            f"{len(wanted)} of the {len(classes)} classes are named as positive. "
            "Name at least one, and leave at least one."
        )
    return wanted


def either(classes: Iterable[Any]) -> str:
    return " or ".join(map(str, classes))


def refuse_guess(positive: list[Any], option: str) -> None:
    """The price of a miss protects the positive class, which sorting may have got backwards."""
    if (category_of(either(positive)) or "").lower() not in _PLAINLY_TRUE:
        raise InputError(
            f'The price of a miss would protect "{either(positive)}", only because it sorts last. '
            f"Name the class that you are looking for with {option}."
        )


def _find(wanted: Any, classes: list[Any]) -> Any:
    alike = [each for each in classes if each == wanted] or [
        each for each in classes if category_of(each) == category_of(wanted)
    ]
    if not alike:
        advice = suggest(str(wanted), map(str, classes))
        raise InputError(f'No row has the label "{wanted}". {advice}')
    return alike[0]
