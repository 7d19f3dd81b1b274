import dataclasses
import json
import pickle
import threading

import pytest

from askless.tables.distributed.exceptions import Raised


class Refused(ConnectionError):
    def __init__(self, *, status):
        super().__init__(status, "refused")
        self.status, self.connection = status, threading.Lock()


class Worded(Exception):
    def __init__(self, name):
        super().__init__(f"no {name}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Frozen(Exception):
    code: int


def sent(error):
    with pytest.raises(BaseException) as caught:
        raise pickle.loads(pickle.dumps(Raised(error))).error()
    return caught.value


@pytest.mark.parametrize(
    "error",
    [
        Refused(status=403),
        Worded("model"),
        Frozen(code=1),
        FileNotFoundError(2, "No such file", "a.txt"),
        UnicodeDecodeError("utf-8", b"\xff", 0, 1, "bad"),
        json.JSONDecodeError("bad", "{", 1),
        ExceptionGroup("two", [Refused(status=1), Worded("x")]),
    ],
    ids=lambda error: type(error).__name__,
)
def test_an_exception_arrives_with_its_type_message_and_fields(error):
    arrived = sent(error)
    assert (type(arrived), str(arrived)) == (type(error), str(error))
    assert vars(arrived) == {name: v for name, v in vars(error).items() if name != "connection"}


def test_one_that_cannot_be_sent_is_described():
    assert "KeyError: <unlocked" in str(sent(KeyError(threading.Lock())))
