"""Random combinations of a job's options and mishaps, against a count of calls from outside."""

import json
import multiprocessing
import random
import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest

import askless

COUNT = 600
PRICES = {"screen": 1, "judge": 4}
DEAREST, FULL_PRICE = 4, 5 * COUNT
BATCH = 8
RULES = f"""\
import multiprocessing, os, signal
import askless

def note(name, records):
    with open("calls", "a") as calls:
        calls.write("".join(f"{{name}} {{record['n']}}\\n" for record in records))
    if os.path.exists("outage") and name == "screen" and records[0]["n"] % 50 == 7:
        raise ValueError("The service is down.")
    for mishap, number in [("kill", signal.SIGKILL), ("interrupt", signal.SIGINT)]:
        try:
            if os.path.getsize("calls") < int(open(mishap).read()):
                continue
            os.remove(mishap)
        except FileNotFoundError:
            continue
        os.kill(int(open("pid").read()), number)

@askless.check(cost={PRICES["screen"]})
def screen(record):
    note("screen", [record])
    return record["n"] % 5 > 0

@askless.check(cost={PRICES["judge"]}, name="judge")
def single(record):
    note("judge", [record])
    return "good" in record["text"]

@askless.check(cost={PRICES["judge"]}, name="judge", batch={BATCH}, isolate=False)
def batched(records):
    note("judge", records)
    return ["good" in record["text"] for record in records]

@askless.check(cost={PRICES["judge"]}, name="judge")
async def awaited(record):
    note("judge", [record])
    return "good" in record["text"]

single, batched, awaited = (screen & judge for judge in (single, batched, awaited))
"""


class Case(NamedTuple):
    judge: str
    options: dict
    shards: int
    cap: int | None
    mishaps: list[str]

    @classmethod
    def drawn(cls, seed, workers):
        rng = random.Random(seed)
        choices = {
            "cache": "paid.db",
            "state": "state.json",
            "concurrency": 3,
            "failures": "failed.jsonl",
            "max_error": 0.1,
        }
        options = {name: value for name, value in choices.items() if rng.random() < 0.5}
        if "max_error" in options:
            whole = workers == 1 and rng.random() < 0.6
            options |= {"features": "text", "confidence": 0.9999, "whole": whole}
        return cls(
            rng.choice(["single", "batched", "awaited"]),
            options | {"workers": workers},
            rng.choice([1, 3]),
            rng.choice([None, rng.randrange(100, 1500)]),
            rng.choices(["kill", "interrupt", "outage"], k=rng.randrange(4)),
        )

    @property
    def in_flight(self):
        """The most items that can be in calls at one moment."""
        at_once = self.options.get("concurrency", 16 if self.judge == "awaited" else 1)
        return self.options["workers"] * at_once * (BATCH if self.judge == "batched" else 1)


def calls():
    return Counter(Path("calls").read_text().splitlines())


def bill():
    return sum(PRICES[call.split()[0]] * times for call, times in calls().items())


def one_start(case, cap):
    """The job's result, unless it was stopped. A fork can be killed, and need import nothing."""

    def work():
        Path("pid").write_text(str(multiprocessing.current_process().pid))
        warnings.simplefilter("ignore", askless.FailureWarning)
        try:
            result = askless.run(
                f"rules.py:{case.judge}",
                "in/0.jsonl" if case.shards == 1 else "in/*.jsonl",
                output="kept/0.jsonl" if case.shards == 1 else "kept/",
                resume=calls().total() > 0,
                max_spend=cap,
                **case.options,
            )
        except askless.SpendingCapError as error:
            result = error.partial
        except KeyboardInterrupt:
            return
        except askless.InputError as error:
            assert "The service is down" in str(error)
            return
        Path("result").write_text(json.dumps(result.report.to_dict() | vars(result.counts)))

    Path("result").unlink(missing_ok=True)
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join(120)
    assert process.exitcode in (0, -9)
    return json.loads(Path("result").read_text()) if Path("result").exists() else None


def is_finished(result):
    return result and not (result["failed"] or result["undecided"])


@pytest.fixture
def wanted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.py").write_text(RULES)
    Path("calls").touch()
    for folder in ("in", "kept"):
        Path(folder).mkdir()

    def write(shards):
        rng = random.Random(0)
        records = [{"n": n, "text": f"{rng.choice(['good', 'bad'])} {n}"} for n in range(COUNT)]
        for shard in range(shards):
            lines = map(json.dumps, records[shard * COUNT // shards :][: COUNT // shards])
            Path(f"in/{shard}.jsonl").write_text("\n".join(lines))
        return [each["n"] for each in records if each["n"] % 5 and "good" in each["text"]]

    return write


CASES = [(seed, 1) for seed in range(12)]
MORE = [(seed, 1 + (seed % 4 == 0)) for seed in range(12, 60)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    ("seed", "workers"), [*CASES, *(pytest.param(*each, marks=pytest.mark.slow) for each in MORE)]
)
def test_the_cap_holds_nothing_is_bought_twice_and_the_bill_is_true(seed, workers, wanted):
    case, rng = Case.drawn(seed, workers), random.Random(seed)
    right, result = wanted(case.shards), None
    # The items in calls that were stopped, those of them that a kill hid, and those that failed.
    cut_off = unseen = failed = 0

    for mishap in [*case.mishaps, "nothing"]:
        if is_finished(result):
            break
        before = calls()
        Path(mishap).write_text(str(Path("calls").stat().st_size + rng.randrange(1, 1500)))
        result = one_start(case, case.cap)
        Path(mishap).unlink(missing_ok=True)
        cut_off += 0 if result else case.in_flight
        unseen += 0 if result or mishap != "kill" else case.in_flight
        if mishap == "outage":
            failed += sum((calls() - before)[f"screen {n}"] for n in range(7, COUNT, 50))
        asked_again = failed if "failures" in case.options else 0
        assert bill() <= (case.cap or bill()) + DEAREST * unseen + asked_again, case

    if not is_finished(result):
        assert case.cap and result["undecided"], case
        assert bill() > case.cap - DEAREST * (cut_off + 2) or "max_error" in case.options, case
        result = one_start(case, FULL_PRICE + DEAREST * cut_off + failed)
    assert is_finished(result), case

    assert calls().total() - len(calls()) <= cut_off + failed, case
    reported = result["spent"] + result["spent_before_resuming"]
    assert bill() - DEAREST * unseen <= round(reported) <= bill() + DEAREST * cut_off, case
    files = sorted(Path("kept").glob("*.jsonl"))
    kept = [json.loads(line)["n"] for file in files for line in file.read_text().splitlines()]
    assert kept == sorted(set(kept))
    bound = result["budget"]["mistakes_bound"] if result["budget"] else 0
    assert len(set(kept) ^ set(right)) <= bound <= case.options.get("max_error", 0) * COUNT, case
