"""Nothing is bought twice, by the calls that were really made."""

import asyncio
import dataclasses
import pickle
import re
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import pytest

import askless
from askless import InputError, Rule
from tests.executors import EXECUTORS
from tests.support import Failure, Item, Scenario, expected


@pytest.fixture
def path(tmp_path):
    return tmp_path / "paid.db"


def logged(bought, function=lambda item: item % 2 == 0, make=askless.check, **options):
    def judge(item):
        bought.append(item)
        return function(item)

    return make(judge, **{"cost": 2} | options)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("executor", [name for name in EXECUTORS if name != "side-by-side"])
def test_a_rerun_gives_the_same_answers_and_repeats_only_what_failed(executor, tmp_path):
    way = EXECUTORS[executor]
    for seed in range(2):
        scenario = Scenario(seed, shape=way.shape, resources=way.resources)
        for unit in scenario.units.values():
            unit.cache = True
            unit.key = lambda item: (item["item"] if isinstance(item, dict) else item).number
        first = scenario.items(30)
        second = [Item(item.number, item.script) for item in first]
        for items in (first, second):
            rule = Rule(scenario.expression, on_error="unknown", cache=tmp_path / f"{seed}.db")
            results = list(way.run(rule, iter(items)))
            right = [item for item in items if expected(scenario.expression, item) is True]
            kept = [item for item, each in zip(items, results, strict=False) if each]
            assert (results if way.gives == "items" else kept) == right
        for before, after in zip(first, second, strict=True):
            repeated = set(before.called) & set(after.called)
            assert all(isinstance(before.script[name], Failure) for name in repeated)
        assert rule.report().cache_hits > 0


def test_hits_cost_nothing_and_are_reported(path):
    judge = logged(bought := [])
    assert list(Rule(judge, cache=path).filter(range(4))) == [0, 2]
    rule = Rule(~judge, cache=path)
    decisions = list(rule.decisions(range(6)))
    assert bought == list(range(6))
    assert [(d.value, d.cached, d.cost) for d in decisions[3:5]] == [
        (True, ("judge",), 0),
        (False, (), 2),
    ]
    report = rule.report()
    assert (report.spent, report.cache_hits, report.cache_saved) == (4, 4, 8)
    assert "The cache gave 4 results, which saved 8." in str(report)


def test_a_new_threshold_on_a_cached_score_is_free_and_a_new_version_is_not(path):
    def above(threshold, version=None):
        score = logged(bought, lambda item: item / 10, askless.resource, version=version)
        high = askless.check(lambda item, score: score > threshold, name="high", needs=[score])
        return list(Rule(high, cache=path).filter(range(5)))

    bought = []
    assert (above(0.25), above(0.35), len(bought)) == ([3, 4], [4], 5)
    assert (above(0.35, version=2), len(bought)) == ([4], 10)


def test_a_check_is_bought_again_when_a_resource_that_it_needs_has_a_new_version(path):
    def answer(version):
        limit = askless.resource(lambda item: version, name="limit", version=version)
        return Rule(askless.check(int.__gt__, needs=[limit], cost=1), cache=path)(2)

    assert (answer(1), answer(3)) == (True, False)


def test_a_cached_check_is_used_ahead_of_a_cheaper_one_and_keeps_its_price(path):
    judge, cheap = (
        logged([], lambda item: False, cost=100),
        logged(asked := [], name="cheap", cache=False),
    )
    list(Rule(judge, cache=path).map(range(200)))
    rule = Rule(cheap & judge, cache=path)
    assert not any(rule.map(range(200)))
    assert (asked, rule.report().order) == ([], ["cheap", "judge"])


def test_a_key_names_the_part_that_matters_and_may_fail_where_no_call_is_needed(path):
    judge = logged(bought := [], bool, key=lambda item: item["text"])
    rule = Rule(askless.check(len) & judge, cache=path, strategy="written")
    assert list(rule.map([{"id": 1, "text": "a"}, {"id": 2, "text": "a"}, {}])) == [
        True,
        True,
        False,
    ]
    assert len(bought) == 1
    with pytest.raises(KeyError):
        rule({"id": 3})


def test_rows_of_a_frame_are_told_apart_by_a_batch_check(path):
    even = askless.check(lambda rows: rows["n"] % 2 == 0, cost=1, batch=8)
    rule, frame = Rule(even, cache=path), pd.DataFrame({"n": [1, 2, 1, 4]})
    assert rule.mask(frame).tolist() == rule.mask(frame).tolist() == [False, True, False, True]
    assert rule.report().spent == rule.report().checks["<lambda>"].asked == 3


def test_two_unnamed_lambdas_do_not_share_results(path):
    assert Rule(askless.check(lambda n: n > 0, cost=1), cache=path)(1)
    assert not Rule(askless.check(lambda n: n < 0, cost=1), cache=path)(1)


@pytest.mark.parametrize("way", ["threads", "tasks", "stream"])
def test_the_same_item_at_the_same_time_is_bought_once(way, path):
    rule = Rule(
        logged(bought := [], lambda item: time.sleep(0.02) or True), cache=path, max_spend=4
    )
    items = [1, 2] * 8

    async def gathered():
        return await asyncio.gather(*map(rule.adecide, items))

    if way == "threads":
        with ThreadPoolExecutor(16) as pool:
            results = list(pool.map(rule, items))
    else:
        results = (
            asyncio.run(gathered()) if way == "tasks" else list(rule.map(items, concurrency=16))
        )
    assert all(results)
    assert (sorted(bought), rule.report().cache_hits) == ([1, 2], 14)


PROGRAM = """
import os, sys, time, askless

@askless.check(cost=1)
def judge(number):
    print(number, flush=True)
    if str(number) == sys.argv[2]:
        os.kill(os.getpid(), 9)
    time.sleep(0.005)
    return True

assert all(askless.Rule(judge, cache=sys.argv[1]).map(range(60)))
"""


def test_runs_at_once_share_their_results_and_a_kill_repeats_only_the_running_call(path):
    def start(dies_at):
        return subprocess.Popen(
            [sys.executable, "-c", PROGRAM, path, dies_at], stdout=subprocess.PIPE
        )

    bought = (killed := start("20")).communicate()[0].split()
    runs = [start("never"), start("never")]
    bought += [number for run in runs for number in run.communicate()[0].split()]
    assert [run.returncode for run in (killed, *runs)] == [-signal.SIGKILL, 0, 0]
    assert sorted(map(int, bought)) == sorted([*range(60), 20])


BATCHES = """
import sys, askless

@askless.check(cost=1, batch=50)
def judge(numbers):
    print(*numbers, flush=True)
    sys.stdin.read()
    return [True] * len(numbers)

list(askless.Rule(judge, cache=sys.argv[1]).map(range(10)))
"""


def test_a_batch_leaves_alone_what_another_process_is_buying_until_that_is_killed(path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", BATCHES, path], **pipes) as other:
        assert len(other.stdout.readline().split()) == 10

        def buy(numbers):
            other.kill()
            return [True] * len(numbers)

        assert all(Rule(logged(bought := [], buy, batch=50), cache=path).map(range(5, 15)))
    assert bought == [[*range(10, 15)], [*range(5, 10)]]


def test_a_batch_of_any_size_holds_one_lock_and_leaves_no_claims(path, monkeypatch):
    fcntl, locks = pytest.importorskip("fcntl"), []
    judge = logged(bought := [], lambda numbers: [True] * len(numbers), batch=5000)
    rule = Rule(judge, cache=path)
    monkeypatch.setattr(fcntl, "lockf", lambda *arguments: locks.append(arguments))
    assert all(rule.map(range(5000)))
    assert len(locks) == 2 * len(bought) < 50
    with closing(sqlite3.connect(path)) as database:
        assert not database.execute("SELECT * FROM claims").fetchall()


def test_a_pickled_rule_uses_the_same_file(path):
    rule = Rule(askless.check(bool, cost=1), cache=path)
    rule(1)
    assert pickle.loads(pickle.dumps(rule)).decide(1).cached == ("bool",)


def test_cached_results_teach_a_stand_in_and_its_guesses_are_never_kept(path):
    items = [{"text": f"{'good' if n % 2 else 'bad'} number {n}"} for n in range(1200)]
    judge = logged(bought := [], lambda item: "good" in item["text"])
    list(Rule(judge, cache=path).map(items[:600]))
    rule = Rule(judge, features="text", max_error=0.1, seed=0, cache=path)
    decisions = list(rule.decisions(items))
    assert len(bought) < 600 + 200
    assert rule.report().resources["stand-in"].fetched == 1200
    guessed = [each.item for each in decisions if not each.exact]
    assert not any(each.cached for each in Rule(judge, cache=path).decisions(guessed))


def test_an_item_that_cannot_be_keyed_is_refused_before_paying(path):
    @dataclasses.dataclass
    class Page:
        source: object

    rule = Rule(logged(bought := [], bool), cache=path)
    assert [rule.decide(Page("a")).cached for _ in range(2)] == [(), ("judge",)]
    with pytest.raises(InputError, match=r'"judge", because of a object. Give it key='):
        rule(Page(object()))
    assert len(bought) == 1


def test_a_rule_with_nothing_to_keep_says_so(path):
    with pytest.warns(UserWarning, match="Nothing will be kept"):
        Rule(askless.check(bool), cache=path)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "not a whole askless store"),
        ("CREATE TABLE notes (text)", "another program's database"),
        (
            "CREATE TABLE t (a); PRAGMA application_id = 1634954092; PRAGMA user_version = 3",
            "format version 3. Upgrade",
        ),
    ],
)
def test_another_file_is_refused_by_name_and_left_alone(script, message, path):
    if script:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)
    else:
        path.write_text("my notes\n" * 100)
    before = path.read_bytes()
    with pytest.raises(InputError, match=f"paid.db.*{message}"):
        Rule(logged([]), cache=path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_match_is_kept_as_its_truth_and_any_other_object_draws_one_warning(path):
    rule = Rule(logged(bought := [], re.compile("a").match), cache=path)
    assert (list(rule.map(["a", "ab", "b", "a"])), len(bought)) == ([True, True, False, True], 3)
    page = logged([], lambda item: object(), askless.resource, name="page")
    with pytest.warns(UserWarning, match='"page" returned .a object., so it will be bought again'):
        Rule(askless.check(lambda item, page: True, needs=[page]), cache=path)(1)


def test_the_cache_is_private(path):
    rule = Rule(logged([]), cache=path)
    rule(1)
    modes = {each.name: each.stat().st_mode & 0o777 for each in path.parent.glob("paid.db*")}
    assert modes["paid.db"] == modes["paid.db-wal"] == 0o600


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the sample was made with Python 3.11")
def test_the_sample_of_format_version_1_still_gives_its_results(path, request):
    """Other code made it, and its value is no outcome."""
    path.write_bytes(request.path.with_name("cache-version-1.db").read_bytes())
    options, item = {"name": "judge", "version": 1, "cost": 1}, {"text": "é", "n": 1}

    def rule(make, **more):
        judge = make(lambda item: 1 / 0, **options, **more)
        is_check = make is askless.check
        return Rule(judge if is_check else askless.check(max, needs=[judge]), cache=path)

    with pytest.raises(InputError, match="was edited") as edit:
        rule(askless.resource)(item)
    [mark] = re.findall(r'harmless_edit="(\w+)"', str(edit.value))
    decision = rule(askless.resource, harmless_edit=mark).replace(on_error="unknown").decide(item)
    assert decision.values == {"judge": {"scores": (0.5, 2)}}
    with pytest.raises(InputError, match=r"not an outcome.*came from the cache"):
        rule(askless.check)(item)
