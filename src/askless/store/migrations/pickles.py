"""The rule that a pickled estimator holds. Version 1 had no features, and fewer options."""

from typing import Any


def upgrade_functions(loaded: Any) -> tuple[Any, tuple[Any, ...]]:
    return loaded if isinstance(loaded, tuple) else (loaded, ())


def upgrade_unit(attributes: dict[str, Any]) -> dict[str, Any]:
    added = {"price_of": None, "key": None, "cache": None, "package": ""}
    return {**added, "harmless_edit": frozenset(), **attributes}
