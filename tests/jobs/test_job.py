"""A job as a library: it returns its result, tells an observer, and prints nothing."""

import io
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from askless import InputError
from askless.jobs.job import Job
from askless.jobs.observer import JobObserver, RecordCounts
from askless.jobs.outputs.destinations import Destination, Destinations

RULE = "import askless\nodd = askless.check(lambda row: row['n'] % 2, name='odd', cost=2)"
INPUT, KEPT = Path("in.jsonl"), Path("kept.jsonl")


def job(*outputs, **settings):
    destinations = Destinations(*(each and Destination.of(each) for each in outputs))
    return Job("job_rules.py:odd", [str(INPUT)], destinations, **settings)


class Recorder(JobObserver):
    def __init__(self):
        self.events = []

    def notice(self, message):
        self.events.append(f"notice: {message}")

    def warning(self, message):
        self.events.append(f"warning: {message}")

    @contextmanager
    def progress(self, counts):
        yield
        self.events.append(str(counts))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("job_rules.py").write_text(RULE)
    INPUT.write_text('{"n": 1}\n{"n": 2}\n{}\n')
    yield
    assert capfd.readouterr() == ("", "")


def test_the_result_has_the_counts_the_report_and_the_cost_over_time():
    result = job("-", None, "failed.jsonl").run(stdout=(stdout := io.BytesIO()))
    assert stdout.getvalue() == b'{"n": 1}\n'
    assert result.counts == RecordCounts(kept=1, rejected=1, failed=1)
    assert result.report.spent == 6
    assert dict(result.timeline.lines["this run"]) == {1: 2, 2: 4, 3: 6}


def test_the_observer_hears_of_a_stop_a_resume_and_a_failure():
    observer = Recorder()
    with pytest.raises(InputError, match="line 3: KeyError"):
        job(KEPT).run(observer)
    options = {"on_error": "unknown"}
    job(KEPT, resume=True, options=options).run(observer)
    assert observer.events == [
        "notice: Spent 6 on 3 calls.",
        "notice: 2 decided so far. To go on from there, add --resume.",
        "notice: Resuming after 2 records, with 6 spent.",
        """warning: in.jsonl, line 3: "odd" failed: KeyError: 'n'""",
        "3 records: 1 kept, 1 rejected, 1 failed, 8 spent",
        "notice: To ask about the records that failed again, add --resume.",
    ]


@pytest.mark.parametrize(
    ("outputs", "settings", "message"),
    [
        ([INPUT], {}, "INPUT and --output are both"),
        ([KEPT], {"state": Path("-")}, "must be a file"),
        ([KEPT, None, "f"], {"options": {"on_error": "raise"}}, "Drop it"),
    ],
)
def test_conflicting_settings_are_refused_before_the_run(outputs, settings, message):
    with pytest.raises(InputError, match=message):
        job(*outputs, **settings).run()
