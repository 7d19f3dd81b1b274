"""An answer that comes with the reason for it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Reasoned:
    """It is kept whole, and checks and answers see only its `value`."""

    value: Any
    reason: str

    def __bool__(self) -> bool:
        return bool(self.value)


def bare(value: Any) -> Any:
    return value.value if type(value) is Reasoned else value
