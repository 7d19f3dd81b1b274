"""How the command and its workers print warnings."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from askless.reports.views import visible


def show_warnings_plainly() -> None:
    warnings.filterwarnings("ignore", "The rule has reached its max_spend")  # The report says so.
    warnings.formatwarning = partial(_format, warnings.formatwarning)


def _format(
    usual: Callable[..., str], message: Warning | str, category: type[Warning], *place: Any
) -> str:
    """askless's own warnings are for the user, who has no use for the line that gave them."""
    if category.__module__.startswith("askless."):
        return f"askless: {visible(str(message))}\n"
    return usual(message, category, *place)
