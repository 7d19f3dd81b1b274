"""Type variables for the public classes. Their defaults let users write a bare `Rule`."""

from typing import Any

from typing_extensions import TypeVar

Item = TypeVar("Item", contravariant=True, default=Any)
"""What a check, an expression or a rule can be asked about."""

Signature = TypeVar("Signature", covariant=True, default=Any)
"""The type of the function that a check or a resource was made from."""
