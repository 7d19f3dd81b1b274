"""A credential that an error quotes is never shown or kept."""

import traceback
from pathlib import Path

import openai
import pytest

import askless
from askless.errors import describe
from askless.integrations.openai import judge
from tests.integrations.chat_server import chat_server
from tests.jobs.paid import run, write_lines


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Incorrect API key provided: {}.", "sk-proj-abcDEFghi"),
        ("401 {{'message': 'bad value {}'}}", "4f9a0c1d2e3b4a5c6d7e"),
        ("Authorization: Bearer {}", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.abc"),
        ("Forbidden for url: https://example.org/v1?key={}", "short"),
        ("Cannot reach postgres://ann:{}@db/shop", "hunter2"),
        ("401 invalid secret {}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"),
        ("The service refused {}", "correct horse"),
    ],
)
def test_a_credential_is_hidden(text, secret, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "correct horse")
    assert secret not in describe(RuntimeError(text.format(secret)))


@pytest.mark.parametrize(
    "text", ["403: no access to claude-3-5-sonnet-20241022", "no key customer_address_line_2"]
)
def test_other_words_stay(text):
    assert describe(ValueError(text)) == f"ValueError: {text}"


FAILURES = ["", "--failures failed.jsonl"]
RULES = """
import openai
from askless.integrations.openai import judge
client = openai.OpenAI(base_url="{}", api_key="opensesame")
keep = judge(client, "m", "{{n}}", name="j", prices=(1, 1))
"""


@pytest.mark.filterwarnings("ignore::askless.FailureWarning")
def test_a_401_that_quotes_the_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines("in/a.jsonl", range(6))
    with chat_server() as server:
        server.respond = lambda prompt: (401, {"error": {"message": "Who is opensesame?"}})
        Path("rules.py").write_text(RULES.format(server.url))
        said = [run(f"keep in/*.jsonl --output kept/ {more}").stderr for more in FAILURES]
        client = openai.OpenAI(base_url=server.url, api_key="opensesame")
        with pytest.raises(openai.AuthenticationError) as error:
            askless.Rule(judge(client, "m", "{item}", name="j", prices=(1, 1)))(1)
    failed, journal = Path("failed.jsonl").read_text(), str(Path(".kept.journal").read_bytes())
    shown = "".join(traceback.format_exception(error.value))
    assert all("Who is [hidden]?" in text for text in [said[0], failed, shown])
    assert "opensesame" not in "".join([*said, failed, journal, shown])
