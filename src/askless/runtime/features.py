"""A rule's features as one more resource, so that every executor gets them like any other."""

import difflib
import string
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from askless.errors import InputError, suggest
from askless.runtime.checks import Check, Resource, Unit
from askless.runtime.edits.bytecode import bytecode_digest
from askless.runtime.fields import field_of, has_keys, whole_item
from askless.stand_ins.features import Features, extract, extract_all

Feature = str | Callable[[Any], Any] | Resource
"""A field's name, a function of the item, or a resource."""

NAME = "stand-in"

_PATIENCE = 50  # items without a field, before it is taken for a mistake


class UnknownFieldError(InputError):
    """A feature names a field that the items do not have. No one item is to blame."""


def listed_features(given: Any) -> tuple[Feature, ...]:
    """What `features=` was given, as a tuple."""
    is_one = callable(given) or isinstance(given, str | Mapping) or not isinstance(given, Iterable)
    features = () if given is None else (given,) if is_one else tuple(given)
    for feature in features:
        if isinstance(feature, Check):
            raise TypeError(
                f'The check "{feature.name}" cannot be a feature. Put it in the expression, where '
                "the stand-in sees its outcome, or make it with askless.resource."
            )
        if not (isinstance(feature, str) or callable(feature)):
            raise TypeError(
                "features takes a field's name, a function of the item, a resource, or a list of "
                f"those, not {feature!r}."
            )
    return features


def suggested_features(units: Iterable[Unit]) -> tuple[Feature, ...]:
    """Those that some functions say they read, as a judge does of its prompt's fields."""
    suggested = (getattr(unit.function, "askless_features", ()) for unit in units)
    return tuple(
        dict.fromkeys(chain.from_iterable(each for each in suggested if type(each) is list))
    )


class FeatureReader(Resource):
    """Reads the named fields, and joins them with what the functions and resources gave."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.fields = [feature for feature in features if isinstance(feature, str)]
        computed = [feature for feature in features if not isinstance(feature, str)]
        needs = [
            each
            if isinstance(each, Resource)
            else Resource(each, name=f"feature {number}", version=_version(each))
            for number, each in enumerate(computed, 1)
        ]
        self._names = [resource.name for resource in needs]
        self._unseen, self._items = set(self.fields), 0
        version = ascii((sorted(self.fields), sorted(self._names)))
        super().__init__(self._read, name=NAME, needs=needs, version=version)

    def check_fields(self, item: Any) -> None:
        """Refuse a misspelt field. One that only some items lack is a missing value."""
        if not self._unseen:
            return
        self._items += 1
        if isinstance(item, str | int | float | list) or type(item) is tuple:
            raise UnknownFieldError(
                f'The feature "{self.fields[0]}" is not a field of the items. '
                f"A {type(item).__name__} has no fields. Give a function of the item."
            )
        if has_keys(item):
            present = [key for key in dict(item) if isinstance(key, str)]
        else:
            present = [name for name in dir(item) if not name.startswith("_")]
            present += [name for name in self._unseen - {*present} if hasattr(item, name)]
        self._unseen = {each for each in self._unseen - {*present} if field_of(item, each) is None}
        others = {name.casefold(): name for name in present if name not in self.fields}
        for field in self._unseen:
            near = _misspelling_of(field.casefold(), others)
            if near or self._items >= _PATIENCE:
                fix = suggest(others[near] if near else field, others.values())
                raise UnknownFieldError(f'The feature "{field}" is not a field of the items. {fix}')

    def read_fields(self, item: Any) -> dict[str, object]:
        return {field: field_of(item, field) for field in self.fields}

    def read_all(
        self, items: Sequence[Any], computed: Sequence[Sequence[object]]
    ) -> list[Features]:
        """Many items' features, given a column from each function."""
        columns = {field: [field_of(item, field) for item in items] for field in self.fields}
        return extract_all(columns | dict(zip(self._names, computed, strict=True)))

    def _read(self, item: Any, *computed: object) -> Features:
        return extract(self.read_fields(item) | dict(zip(self._names, computed, strict=True)))


def _version(function: Callable[[Any], Any]) -> str | None:
    """An edit to askless itself must not cost a stand-in what it has learned."""
    return "item" if function is whole_item else bytecode_digest(function)


def _misspelling_of(field: str, names: Iterable[str]) -> str | None:
    """The name that was probably meant. "address2" is no misspelling of "address1"."""
    stem = field.rstrip(string.digits)
    others = [name for name in names if name == field or name.rstrip(string.digits) != stem]
    return next(iter(difflib.get_close_matches(field, others, n=1, cutoff=0.8)), None)
