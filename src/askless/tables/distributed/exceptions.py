"""Carries an exception from a worker, so that the caller can catch it as what it is."""

import io
import pickle
import traceback
from typing import Any

import cloudpickle


class WorkerTraceback(Exception):
    """Where in a worker an exception was raised."""


class Raised:
    """An exception in a form that can always be sent."""

    def __init__(self, error: Exception) -> None:
        self._traceback = "".join(traceback.format_exception(error))
        self._pickled = pickled(error)

    def error(self) -> Exception:
        try:
            error: Exception = pickle.loads(self._pickled)
        except Exception:
            error = RuntimeError(f"A worker's exception could not be sent:\n{self._traceback}")
        BaseException.__setattr__(error, "__cause__", WorkerTraceback(f"\n{self._traceback}"))
        return error


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """Pickle would call the class with `args`, which its `__init__` may not take."""
        if not isinstance(value, BaseException):
            return super().reducer_override(value)
        kind: Any = type(value)
        base = next(each for each in kind.__mro__ if each.__module__ == "builtins")
        if kind.__reduce__ is not base.__reduce__:
            return NotImplemented
        _, arguments, *state = base.__reduce__(value)
        fields: dict[str, Any] = state[0] if state else {}
        return _rebuild, (kind, base, arguments, {k: v for k, v in fields.items() if pickled(v)})


def pickled(value: object) -> bytes:
    """Empty for what cannot be pickled, such as an open connection."""
    try:
        _Pickler(file := io.BytesIO()).dump(value)
    except Exception:
        return b""
    return file.getvalue()


def _rebuild(kind: type, base: Any, arguments: tuple[Any, ...], fields: dict[str, Any]) -> Any:
    error = base.__new__(kind, *arguments)
    base.__init__(error, *arguments)
    for name, value in fields.items():
        object.__setattr__(error, name, value)  # It may be frozen.
    return error
