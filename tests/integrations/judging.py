"""Fixtures for judges, with the real clients against a mock server."""

import openai
import pytest

from askless import Rule
from askless.integrations.openai import judge
from tests.integrations.chat_server import chat_server

# Each command leaves its client behind. Collected later, that would close its sockets a second
# time, when a live connection may have the same descriptors.
del openai._base_client.AsyncHttpxClientWrapper.__del__

PAPERS = [{"title": "Tree search", "year": 1}, {"title": "Bees {x}", "year": 2}]
PRICES = 1e6, 10e6  # 1 for a token in, and 10 for a token out
DEFAULTS = {"model": "small", "prompt": "Relevant? {title}", "name": "relevant", "prices": PRICES}


@pytest.fixture(scope="module")
def running():
    with chat_server() as server:
        yield server


@pytest.fixture
def server(running):
    running.reset()
    return running


@pytest.fixture(scope="module", params=[openai.OpenAI, openai.AsyncOpenAI], ids=["sync", "async"])
def client(request, running):
    return request.param(base_url=running.url, api_key="-")


@pytest.fixture
def make(client, server):
    return lambda kind=judge, **options: kind(**{"client": client} | DEFAULTS | options)


def papers(count):
    return [{"title": f"{'Bees' if n % 3 else 'Tree search'} {n}"} for n in range(count)]


def decide(expression, items=PAPERS[:1], concurrency=None, **options):
    rule = Rule(expression, on_error="unknown", **options)
    return list(rule.decisions(items, concurrency=concurrency or (1 if rule.is_async else None)))
