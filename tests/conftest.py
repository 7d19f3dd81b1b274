import gc
import random
import signal
from types import SimpleNamespace

import pytest

collect_ignore = ["api/typed_program.py"]  # mypy reads it, and it is not meant to run


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Spare the garbage collector from walking every imported library again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def repeatable_coins(request, monkeypatch):
    """Each rule with no seed gets fresh coins, but the same ones whenever its test is run."""
    source = SimpleNamespace(token_bytes=random.Random(request.node.nodeid).randbytes)
    monkeypatch.setattr("askless.budget.guarantee.ledger.secrets", source)
