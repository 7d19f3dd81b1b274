import pandas as pd
import pytest

import askless
from tests.stand_ins.judged import calls, judged, label, records

ITEMS = records(3000, positives=0.05)


def test_it_finds_confirmed_matches_for_little_more_than_a_call_each():
    found = (rule := judged("title", max_error=None)).find(ITEMS, 100)
    assert len(found) == 100
    assert all(map(label, found))
    assert found == sorted(found, key=lambda record: record["id"])
    assert calls(rule) < 250


def test_it_finds_all_that_there_are_in_a_frame_of_many_blocks(monkeypatch):
    monkeypatch.setattr("askless.tables.learning.study._BLOCK_ROWS", 100)
    frame = pd.DataFrame(ITEMS[:350], index=range(1000, 1350))
    assert judged().find(frame, 999).equals(frame[frame["label"]])


def test_matches_in_the_cache_are_free(tmp_path):
    first, again = (judged(cache=tmp_path / "paid.db") for _ in range(2))
    assert first.find(ITEMS, 20) == again.find(ITEMS, 20)
    assert calls(again) == 0


def test_at_the_cap_the_error_has_what_was_found():
    with pytest.raises(askless.SpendingCapError) as raised:
        judged(max_spend=80).find(ITEMS, 100)
    assert 0 < sum(map(label, raised.value.partial)) == len(raised.value.partial) < 100


@pytest.mark.parametrize("goal", ["estimate", "count", "find"])
def test_an_empty_table_is_refused(goal):
    with pytest.raises(askless.InputError, match="empty"):
        getattr(judged(), goal)([], *[1] * (goal == "find"))


def test_finding_all_that_there_are_is_not_blamed_on_the_cap():
    tenth = askless.check(lambda n: n % 10 == 0, name="tenth", cost=1)
    assert askless.Rule(tenth, max_spend=101).find(range(100), 50) == [*range(0, 100, 10)]
