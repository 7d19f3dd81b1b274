"""The SQLite file, across forks and versions."""

import multiprocessing
from contextlib import closing

import pytest

from askless.store.results import Store


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_keeps_what_it_writes_after_the_parent_has_closed_the_file(tmp_path):
    context, store = multiprocessing.get_context("fork"), Store(tmp_path / "paid.db")
    function, is_closed = store.register("judge", None, b"1").number, context.Event()

    def buy():
        for n in range(100):
            store.put([(bytes([n]), function, "true", 1.0)])
            is_closed.wait()

    (child := context.Process(target=buy)).start()
    store.close()
    is_closed.set()
    child.join()
    with closing(Store(tmp_path / "paid.db")) as again:
        assert again.holdings()[0].results == 100
