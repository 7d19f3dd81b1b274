"""The Arrow schema that holds some JSON values, or other schemas' rows, without changing any."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from askless.errors import InputError
from askless.files.values import escaped, is_unicode

_JSON_MARK = {b"askless": b"json"}
_DEEPEST = 32
_MOST_KEYS = 1000  # Past this the keys are data, as in word counts.
_TYPES = [
    (set(), pa.null()),
    ({"bool"}, pa.bool_()),
    ({"str"}, pa.string()),
    ({"small", "negative", "int64"}, pa.int64()),
    ({"small", "int64", "uint64"}, pa.uint64()),
]


class Shape:
    """The kinds of value that have been seen in one place of the records."""

    def __init__(self) -> None:
        self._kinds: set[str] = set()
        self._inside: defaultdict[str, Shape] = defaultdict(Shape)

    def add(self, value: Any, depth: int = 0) -> None:
        if value is None:
            return
        kind = type(value).__name__
        if isinstance(value, str):
            kind = "str" if is_unicode(value) else "other"
        elif kind == "int":
            kind = _integer_kind(value)
        elif depth > _DEEPEST or self._has_too_many_keys(value, depth):
            kind = "other"
        elif kind == "list":
            item = self._inside[""]
            for each in value:
                item.add(each, depth + 1)
        elif kind == "dict":
            for key, each in value.items():
                self._inside[key].add(each, depth + 1)
        self._kinds.add(kind)

    def schema(self) -> Any:
        """For the shape of whole records. A field that no type fits is a column of JSON text."""
        types = {name: shape._type() for name, shape in self._inside.items()}
        return pa.schema(
            pa.field(escaped(name), pa.string(), metadata=_JSON_MARK)
            if type is None
            else pa.field(escaped(name), type)
            for name, type in types.items()
        )

    def _has_too_many_keys(self, value: Any, depth: int) -> bool:
        is_nested_object = depth > 0 and isinstance(value, dict)
        return is_nested_object and max(len(value), len(self._inside)) > _MOST_KEYS

    def _type(self) -> Any:
        kinds = self._kinds
        inside = {name: shape._type() for name, shape in self._inside.items()}
        if None in inside.values() or not all(map(is_unicode, inside)):
            return None
        if kinds == {"list"}:
            return pa.list_(inside[""])
        if kinds == {"dict"}:
            return pa.struct(inside) if inside else None  # Parquet has no empty struct.
        if "float" in kinds:
            return pa.float64() if kinds <= {"float", "small", "negative"} else None
        if "negative int64" in kinds:
            kinds = kinds - {"negative int64"} | {"negative", "int64"}
        return next((type for allowed, type in _TYPES if kinds <= allowed), None)


def holds_json(field: Any) -> bool:
    return bool(field.metadata == _JSON_MARK)


def join_schemas(schemas: Mapping[str, Any]) -> Any:
    """One schema for the rows of several, which are keyed by the name of an input that has it."""
    if len(schemas) == 1:
        return next(iter(schemas.values()))
    columns: dict[str, dict[str, Any]] = defaultdict(dict)
    for source, schema in schemas.items():
        for field in schema:
            columns[field.name][source] = field
    return pa.schema(_join_fields(name, fields) for name, fields in columns.items())


def _join_fields(name: str, fields: dict[str, Any]) -> Any:
    typed = {source: each for source, each in fields.items() if not pa.types.is_null(each.type)}
    if any(map(holds_json, typed.values())):
        return pa.field(name, pa.string(), metadata=_JSON_MARK)
    types = [each.type for each in typed.values()] or [pa.null()]
    if len(set(map(str, types))) > 1:
        types = [each.value_type if pa.types.is_dictionary(each) else each for each in types]
    try:
        alone = [pa.schema({name: type}) for type in types]
        joined = pa.unify_schemas(alone, promote_options="permissive").field(0)
        if all(_holds(joined.type, type) for type in types):
            return joined
    except pa.ArrowException:
        pass
    found = {str(each.type): source for source, each in typed.items()}
    raise InputError(
        f"The column {name!r} is {' and '.join(f'{t} in {s}' for t, s in found.items())}, "
        "and no Parquet type holds them all. Write .jsonl, or a file for each input."
    )


def _holds(wide: Any, narrow: Any) -> bool:
    """Whether a promotion of Arrow's is safe for every value."""
    if wide == narrow or pa.types.is_null(narrow):
        return True
    if pa.types.is_struct(narrow):
        return all(_holds(wide.field(each.name).type, each.type) for each in narrow)
    if narrow.num_fields:
        return _holds(wide.field(0).type, narrow.field(0).type)
    if pa.types.is_floating(wide):
        return bool(narrow.bit_width < wide.bit_width and not pa.types.is_decimal(narrow))
    if narrow in (pa.string(), pa.large_string()):
        return bool(wide == pa.large_string())
    return not pa.types.is_temporal(narrow) and narrow != pa.uint64()


def _integer_kind(value: int) -> str:
    if abs(value) <= 2**53:  # A float holds these exactly.
        return "negative" if value < 0 else "small"
    if value < 0:
        return "negative int64" if value >= -(2**63) else "other"
    return "int64" if value < 2**63 else "uint64" if value < 2**64 else "other"
