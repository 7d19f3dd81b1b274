"""`askless ask`, against a mock server."""

import csv
import json
import os
import re
import signal
import socket
import time
from pathlib import Path

import pytest

from tests.cli.command import askless, in_subprocess, start
from tests.integrations.chat_server import completion
from tests.integrations.judging import papers, running, server  # noqa: F401

pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture
def folder(server, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "secret-of-openai")
    write(30)
    return server


def write(count):
    Path("in.csv").write_text("title\n" + "".join(f"{each['title']}\n" for each in papers(count)))


def ask(flags="", prompt="Relevant? {title}"):
    return askless(["ask", prompt, "in.csv", "--model", "gpt-4o-mini", *flags.split()])


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def test_it_filters_exactly_and_pays_once(folder):
    for _ in range(2):
        assert rows(ask("--request temperature=0").stdout) == papers(30)[::3]
    assert [each["temperature"] for each in folder.requests] == [0] * 30


def test_dropping_one_question_keeps_the_answers_to_another(folder):
    prompts = "Relevant? {title}", "On search? {title}"
    for prompt in prompts:
        ask(prompt=prompt)
    held = json.loads(askless("cache --json").stdout)["holdings"]
    assert [each["name"][:-5] for each in held] == ["on_search", "relevant"]
    askless(f"cache .askless-cache.db --drop {held[0]['name']}")
    assert ["on 30 calls" in ask(prompt=prompt).stderr for prompt in prompts] == [False, True]


def test_only_prices_that_were_looked_up_are_in_dollars():
    assert "Spent $0." in ask().stderr
    assert "Spent 0." in ask("--prices 1,4", "Other? {title}").stderr


def test_the_page_says_what_was_asked_of_which_model():
    ask("--report page.html", "<b>Relevant? {title}")
    assert "in.csv, put to gpt-4o-mini: &lt;b&gt;Relevant? {title}" in Path("page.html").read_text()


def test_the_help_puts_each_flag_in_a_group():
    text = askless("ask --help").stdout
    assert text.index("--model") < text.index("--max-error SHARE") < text.index("--encoding")
    assert re.findall(r"--[a-z-]+", text.partition("Other options")[2]) == ["--seed", "--help"]


def test_it_labels_and_scores(folder):
    labelled = rows(ask("--choices search,other", "Which topic? {title}").stdout)
    scored = rows(ask("--scale 0,10", "From 0 to 10? {title}").stdout)
    assert [each["label"] for each in labelled] == ["search", "other", "other"] * 10
    assert [int(each["label"]) for each in scored] == [8, 3, 3] * 10


def test_a_reason_is_written_as_text(folder):
    folder.respond = lambda prompt: completion(json.dumps({"reason": "=1+1", "answer": "yes"}))
    assert {each["askless_why"] for each in rows(ask("--reasons").stdout)} == {"'=1+1"}


def test_a_forecast_is_reused_and_a_budget_takes_the_whole_table(folder):
    write(900)
    flags = "--choices search,other --max-error 0.1 --seed 0 --concurrency 4"
    assert "Expect about" in ask(f"{flags} --estimate", "Which topic? {title}").stdout
    assert len(rows(ask(flags, "Which topic? {title}").stdout)) == 900
    prompts = [each["messages"][-1]["content"] for each in folder.requests]
    assert len(prompts) == len({*prompts}) < 400


def test_it_counts_and_finds(folder):
    assert ask("--count --within 0").stdout.startswith("Exactly 10 of 30")
    assert len(rows(ask("--find 3").stdout)) == 3


@pytest.mark.parametrize(
    ("flags", "prompt", "message"),
    [
        ("", "{titel}", 'Did you mean "title"?'),
        ("--model gpt-4o-mni", "{title}", 'The price of "gpt-4o-mni" is not known'),
        ("--key-variable NO_SUCH_KEY", "{title}", "Put it in the variable NO_SUCH_KEY"),
        ("--base-url localhost:80", "{title}", "must be an address"),
        ("--base-url https://other.invalid/v1", "{title}", "with --key-variable"),
        ("--prices cheap", "{title}", "two numbers"),
        ("--choices a", "{title}", "two or more"),
        ("--choices a,b --max-error 0.1 --min-recall c=0.9", "{title}", "not one of the choices"),
        ("--request temprature=0", "{title}", "temprature= is not"),
        ("{title}", "in.csv", "Give the prompt first"),
        ("--count --failures failed.csv", "{title}", "give --on-error unknown"),
        ("", "No field?", "the same for every item"),
    ],
)
def test_a_mistake_is_one_line_before_any_call(folder, flags, prompt, message):
    done = ask(flags, prompt)
    assert (done.returncode, done.stderr.count("\n"), folder.requests) == (1, 1, [])
    assert message in done.stderr


def test_a_model_of_ones_own_needs_no_key_and_is_sent_none(folder):
    assert ask("--prices 0,0").returncode == 0
    assert folder.keys == {"Bearer none"}


@pytest.mark.parametrize(("typed", "status", "calls"), [("\n", 1, 0), ("y\n", 0, 30)])
def test_on_a_terminal_it_shows_the_bill_and_asks(folder, monkeypatch, typed, status, calls):
    monkeypatch.setattr("askless.cli.providers._has_a_user", lambda: True)
    done = askless(["ask", "{title}", "in.csv", "--model", "gpt-4o-mini"], typed)
    assert "would take 30 calls, for about $0.000" in done.stderr
    assert (done.returncode, len(folder.requests)) == (status, calls)


@pytest.mark.parametrize(
    "stop", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)]
)
def test_the_same_command_collects_a_batch_after_a_stop(folder, stop):
    command, folder.is_held = (
        "ask ?{title} in.csv --model gpt-4o-mini --batch-api --output o.csv",
        True,
    )
    with start(command, env=os.environ) as process:
        while not folder.batches and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
    folder.is_held = False
    assert "Spent $0.000099" in askless(command).stderr
    assert (rows(Path("o.csv").read_text()), len(folder.batches)) == (papers(30)[::3], 1)


def test_another_prompt_tells_of_a_batch_that_is_still_to_be_collected(folder):
    folder.is_held = True
    with start("ask Old?{title} in.csv --model gpt-4o-mini --batch-api", env=os.environ) as process:
        while not folder.batches and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    folder.is_held = False
    done = in_subprocess("ask New?{title} in.csv --model gpt-4o-mini --batch-api", env=os.environ)
    assert re.search(r'"old_\w+" has a batch in the queue', done.stderr)


def test_after_a_reply_is_cut_off_it_resumes_with_more_tokens(folder):
    def respond(prompt):
        is_cut = prompt.endswith("29") and folder.requests[-1]["max_tokens"] == 40
        return completion("yes", "length" if is_cut else "stop")

    folder.respond = respond
    assert ask("--output o.csv --request max_tokens=40").returncode == 1
    assert ask("--output o.csv --request max_tokens=80 --resume").returncode == 0
    assert len(folder.requests) == 31


def test_a_wrong_key_is_not_blamed_on_a_record(folder):
    folder.respond = lambda prompt: 401
    assert ask().stderr.endswith("Check the key, and the model's name.\n")


@pytest.mark.parametrize(
    "flags", ["", "--max-error 0.05", "--choices yes,no", "--count --within 0", "--find 900"]
)
def test_the_first_refusal_stops_the_buying_and_its_line_and_the_bill_are_told(folder, flags):
    def respond(prompt):
        number = int(prompt.split()[-1])
        return completion("yes" if number % 3 else "no", refusal="No." * (number % 20 == 19))

    write(2000)
    folder.respond = respond
    done = ask(f"{flags} --seed 0")
    line = int(re.search(r"askless: in.csv, line (\d+): ReplyError", done.stderr)[1])
    assert (done.returncode, (line - 2) % 20) == (1, 19)
    assert 0 < int(re.search(r"Spent \S+ on (\d+) calls", done.stderr)[1]) <= len(folder.requests)
    assert len(folder.requests) < 400
    assert "on_error" not in done.stderr


def test_a_server_that_is_down_is_named_and_no_record_is_blamed(monkeypatch):
    monkeypatch.setattr("askless.runtime.calls.attempts._FIRST_BACKOFF", 0)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"127.0.0.1:{closed.getsockname()[1]}"
        done = ask(f"--base-url http://{server}/v1 --prices 1,1")
    assert done.stderr.splitlines()[-1].startswith(f"askless: {server} cannot be reached (Connect")


@pytest.mark.parametrize("flags", ["--max-error 0.05", "--choices yes,no", "--count", "--find 900"])
def test_work_that_the_cap_cuts_short_claims_no_saving(flags):
    write(2000)
    done = ask(f"{flags} --max-spend 0.001")
    assert done.returncode == 3
    assert not re.search("saving|on_cap", done.stderr)
