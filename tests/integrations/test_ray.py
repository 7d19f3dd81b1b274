"""One real Ray, on loopback, with two workers."""

import asyncio
import os
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import askless
from askless import InputError, Labeller, Rule
from askless.logic.reference import evaluate
from benchmarks.local_ray import local_ray

ray = pytest.importorskip("ray")

import pyarrow as pa  # noqa: E402

from askless.integrations.ray import filter_dataset, label_dataset  # noqa: E402

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with local_ray():
        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
        yield


def table(rows):
    random = np.random.default_rng(0)
    return pa.table({"id": np.arange(rows)} | {name: random.random(rows) for name in "abc"})


def dataset(rows, blocks=3):
    size = -(-len(rows) // blocks)
    return ray.data.from_arrow([rows.slice(start, size) for start in range(0, len(rows), size)])


def collected(kept):
    return pa.concat_tables(ray.get(kept.to_arrow_refs()))


def ids(kept):
    return collected(kept)["id"].to_pylist()


def test_rows_leave_unchanged_with_the_reference_evaluators_answers():
    rows = table(900)
    rows = rows.append_column("kind", pa.array(["x", None, "y"] * 300).dictionary_encode())
    rows = rows.append_column("tags", pa.array([[1], [], None] * 300, pa.list_(pa.int8())))
    a = askless.check(lambda row: row.pop("a") < 0.8, name="a", cost=9)
    b = askless.check(lambda row: row["kind"] == "x" or askless.UNKNOWN, name="b", cost=2)
    c = askless.check(lambda row: 1 / len(row["tags"]), name="c", cost=1)
    d = askless.check(lambda row: row["b"] < 0.5, name="d", cost=1, when=a)
    rule = Rule(a & (b | d) | (c & d), on_error="unknown")

    def is_true(row):
        try:
            return evaluate(rule.expression, lambda check: check(dict(row))) is True
        except (ZeroDivisionError, TypeError):
            return False

    wanted = rows.filter([is_true(row) for row in rows.to_pylist()])
    kept = collected(filter_dataset(rule, dataset(rows)))
    assert (kept.schema, kept.to_pylist()) == (rows.schema, wanted.to_pylist())
    assert (rule.report().items, rule.report().answers["true"]) == (900, len(wanted))


def test_a_killed_worker_loses_and_doubles_nothing_and_the_budget_holds(tmp_path):
    rows, victim = table(6000), tmp_path / "victim"

    def cheap(row):
        if row["id"] == 3000 and not victim.exists():
            (draft := tmp_path / "draft").write_text(str(os.getpid()))
            draft.rename(victim)
            time.sleep(300)
        return row["a"] < 0.5

    dear = askless.check(lambda row: row["b"] < 0.98, name="dear", cost=100)
    rule = Rule(askless.check(cheap, cost=1) & dear, max_error=0.05, confidence=0.999)
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(filter_dataset, rule, dataset(rows), workers=2)
        while not victim.exists() and not job.done():
            time.sleep(0.05)
        os.kill(int(victim.read_text()), signal.SIGKILL)
        kept = ids(job.result())

    true = {row["id"] for row in rows.to_pylist() if row["a"] < 0.5 and row["b"] < 0.98}
    report = rule.report()
    assert kept == sorted(set(kept))
    assert (report.items, report.budget.answers) == (6000, 6000)
    assert report.answers["true"] == len(kept)
    assert report.budget.shortcuts > 0
    assert len(true ^ set(kept)) <= report.budget.mistakes_bound <= 0.05 * 6000


def test_the_example_in_the_docs(capsys):
    page = (Path(__file__).parents[2] / "docs" / "how-to" / "scale.md").read_text()
    code, shown = re.search(r"```py\n(.*?)```\s*```console\n(.*?)```", page, re.DOTALL).groups()
    exec(code, {"__name__": "__main__"})
    assert shown in capsys.readouterr().out


def test_batch_checks_can_take_frames():
    rows = table(200)
    low = askless.check(lambda frame: frame["a"] < 0.5, name="low", batch=32)
    rule = Rule(low & askless.check(lambda row: row["b"] < 0.5, name="b"), strategy="written")
    kept = filter_dataset(rule, dataset(rows), workers=1, batch_format="pandas")
    assert ids(kept) == [row["id"] for row in rows.to_pylist() if max(row["a"], row["b"]) < 0.5]


def test_async_checks_keep_one_event_loop():
    loops = set()

    async def low(row):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(row["b"] / 1000)
        return row["a"] < 0.5 and len(loops) == 1

    rows = table(200)
    kept = filter_dataset(Rule(askless.check(low)), dataset(rows), workers=1, concurrency=4)
    assert ids(kept) == [row["id"] for row in rows.to_pylist() if row["a"] < 0.5]


def test_a_failure_that_matters_is_raised_with_its_check():
    rule = Rule(askless.check(lambda row: 1 / (row["id"] - 5), name="inverse"))
    with pytest.raises(ZeroDivisionError, match='check "inverse"'):
        filter_dataset(rule, dataset(table(9)), workers=1)


def test_a_checks_own_exception_arrives_as_itself_and_is_paid_for_once(tmp_path):
    class Refused(Exception):
        def __init__(self, *, status):
            super().__init__(f"status {status}")
            self.status = status

    def fail(row):
        with (tmp_path / "calls").open("a") as calls:
            calls.write(str(row["id"]))
        raise Refused(status=403) if row["id"] else ray.exceptions.RayActorError()

    rule = Rule(askless.check(fail, cost=1))
    with pytest.raises(ray.exceptions.RayActorError, match='check "fail"'):
        filter_dataset(rule, dataset(table(1)), workers=1)
    with pytest.raises(Refused, match="status 403") as caught:
        filter_dataset(rule, dataset(table(2).slice(1)), workers=1)
    assert (type(caught.value), caught.value.status) == (Refused, 403)
    assert ((tmp_path / "calls").read_text(), rule.report().spent) == ("01", 2)


def test_pandas_blocks_and_a_lazy_input_that_needs_the_cpus():
    def named(frame):
        return frame.assign(name=frame["id"].map("n{}".format))

    lazy = ray.data.range(40, override_num_blocks=4).map_batches(named, batch_format="pandas")
    rule = Rule(askless.check(lambda row: row["name"] in ("n3", "n35"), name="named"))
    kept = filter_dataset(rule, lazy).take_all()
    assert sorted(kept, key=lambda row: row["id"]) == [{"id": n, "name": f"n{n}"} for n in (3, 35)]


def test_no_rows():
    rule = Rule(askless.check(bool))
    empty = ray.data.from_arrow(table(0))
    assert filter_dataset(rule, empty).count() == label_dataset(Labeller(len), empty).count() == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "workers must be a whole number"),
        ({"concurrency": 0}, "concurrency must be a whole number"),
        ({"batch_format": "panda"}, 'Did you mean "pandas"'),
        ({"batch_format": "pandas", "concurrency": 2}, "Drop batch_format"),
        ({"batch_format": "pandas", "whole": True}, "A whole table takes rows"),
        ({"max_restarts": 1}, "Drop max_restarts"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        filter_dataset(Rule(askless.check(bool), max_error=0.1), ray.data.range(1), **options)


def test_a_check_that_cannot_travel_is_named_at_once():
    lock = threading.Lock()
    with pytest.raises(Exception, match='check "locked" cannot be pickled'):
        filter_dataset(Rule(askless.check(lambda row: lock, name="locked")), ray.data.range(1))


def test_workers_learn_a_stand_in_and_bring_it_back():
    rows = table(4000)
    judge = askless.check(lambda row: row["a"] < 0.4, name="judge", cost=1)
    rule = Rule(judge, features=["b", lambda row: row["a"]], max_error=0.1)
    kept = set(ids(filter_dataset(rule, dataset(rows), workers=2)))
    assert len(kept ^ set(np.flatnonzero(rows["a"].to_numpy() < 0.4))) <= 400
    assert rule.report().budget.shortcuts_by_kind["stand-in"] > 1600
    asked = rule.report().checks["judge"].asked
    list(rule.map(rows.slice(0, 600).to_pylist()))
    assert rule.report().checks["judge"].asked - asked < 400


@pytest.fixture(params=[1500, 10_000], ids=["in blocks", "all in the sample"])
def sample(request, monkeypatch):
    monkeypatch.setattr("askless.integrations.ray_data.tables._SAMPLE_ROWS", request.param)
    monkeypatch.setattr("askless.integrations.ray_data.tables._SLICE_ROWS", 1500)


def noting(folder, function, kills_at=None):
    def judge(row):
        with (folder / "calls").open("a") as file:
            file.write(f"{row['id']:05}\n")
            is_time = file.tell() >= 6 * (kills_at or 1e9)
        if is_time and not (folder / "killed").exists():
            (folder / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return function(row)

    return judge


def test_a_whole_table_outlives_a_worker_within_its_limit_and_its_cap(sample, tmp_path):
    rows = table(6000)
    judge = noting(tmp_path, lambda row: (row["a"] < 0.4) ^ (row["b"] < 0.1), kills_at=1700)
    options = {"max_error": 0.06, "confidence": 0.999, "max_spend": 7500}
    rule = Rule(askless.check(judge, cost=1), features="a", **options)
    kept = collected(filter_dataset(rule, dataset(rows), whole=True, workers=2))
    true = np.flatnonzero((rows["a"].to_numpy() < 0.4) ^ (rows["b"].to_numpy() < 0.1))
    report, calls = rule.report(), (tmp_path / "calls").read_text().split()
    assert kept == rows.take(sorted(set(kept["id"].to_pylist())))
    assert len(set(true) ^ set(kept["id"].to_pylist())) <= report.budget.mistakes_bound <= 360
    assert (tmp_path / "killed").exists()
    assert len(calls) - 2 <= len(set(calls)) == round(report.spent) < 5500
    assert (report.items, report.checks["judge"].asked) == (6000, len(set(calls)))


def test_labels_from_an_async_question_and_a_model_of_them(sample):
    async def third(row):
        return ["low", "middle", "high"][int(3 * row["a"])]

    rows, labeller = table(5000), Labeller(third, features="a", max_error=0.05, confidence=0.999)
    labelled = collected(label_dataset(labeller, dataset(rows), column="third", workers=2))
    right = np.array(["low", "middle", "high"])[(3 * rows["a"].to_numpy()).astype(int)]
    assert labelled.drop_columns("third") == rows
    assert (labelled["third"].to_numpy() != right).sum() <= 250
    assert labeller.report().checks["third"].asked < 2500
    assert labeller.model().predict([{"a": 0.1}, {"a": 0.9}]) == ["low", "high"]
    with pytest.raises(InputError, match='already has a column "a"'):
        label_dataset(labeller, dataset(rows), column="a")


def test_after_a_failure_the_next_call_buys_nothing_twice(sample, tmp_path):
    def ask(row):
        if row["id"] == 2900 and (tmp_path / "down").exists():
            raise ConnectionError
        return row["id"] % 2 or 0.5

    (tmp_path / "down").touch()
    labeller = Labeller(askless.resource(noting(tmp_path, ask), cost=1))
    rows = dataset(table(3000))
    with pytest.raises(ConnectionError):
        label_dataset(labeller, rows, workers=1)
    (tmp_path / "down").unlink()
    assert (
        collected(label_dataset(labeller, rows, workers=1))["label"].to_pylist() == [0.5, 1] * 1500
    )
    assert len((tmp_path / "calls").read_text().split()) == labeller.report().spent // 1 == 3001


def test_a_cap_that_is_too_low_gives_the_rows_that_were_decided(sample):
    labeller = Labeller(askless.resource(lambda row: "x", name="x", cost=1), max_spend=2000)
    with pytest.raises(askless.SpendingCapError) as caught:
        label_dataset(labeller, dataset(table(3000)), workers=2)
    assert 1000 <= collected(caught.value.partial)["label"].null_count <= 1005
