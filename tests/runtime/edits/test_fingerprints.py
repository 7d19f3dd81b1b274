"""What counts as an edit, on real modules that are written, run and rewritten."""

import json
import os
import re
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

import askless
from askless.jobs.loading import load_rule
from askless.runtime.edits.fingerprints import Dependencies, edited_parts

MODULE = '''\
import argparse, dataclasses, functools, re, string
import askless, prompts

PROMPT = "Is it spam? {}"
WORDS = {"buy", "win"}
OPTIONS = {"model": "small", "stops": [1, 2]}
PATTERN = re.compile("a+")
TEMPLATE = string.Template("Rate $text")
ARGUMENTS = argparse.Namespace(level=3, unused=1)
API_KEY = "9f8e7d6c5b4a39281706"
UNREAD = 1
calls, counts, total = [], {}, 0

@dataclasses.dataclass
class Settings:
    temperature: float = 0.5

class Model:
    SYSTEM = "Be brief."
    def __init__(self, name):
        self.name, self.asked, self.log = name, 0, []
    @functools.cached_property
    def client(self):
        return "connected"
    def ask(self, text):
        self.asked += 1
        self.log.append(text)
        return self.SYSTEM + self.name + self.client + text

@functools.cache
def helper(text, cut=80):
    return [word for word in text[:cut].split() if word in WORDS]

def above(threshold, length):
    return length > threshold

model, settings, is_long = Model("tiny"), Settings(), functools.partial(above, 50)

def make(weight):
    @askless.check(cost=1)
    def judge(item: str):
        """Asks a model."""
        global total
        total += 1
        calls.append(item)
        counts[item] = 1
        text = model.ask(PROMPT.format(item) + prompts.SUFFIX + TEMPLATE.substitute(text=item))
        if helper(text) and PATTERN.search(text) or is_long(len(f"{text!r:>{weight}}")):
            return bool(OPTIONS and API_KEY and settings and ARGUMENTS.level)
        return False
    return judge

judge = make(2)
'''
EDITS = [
    ("spam?", "ham?"),
    ('"win"', '"won"'),
    ("[1, 2]", "[1, 3]"),
    ("a+", "a*"),
    ("Rate", "Score"),
    ("level=3", "level=4"),
    ("0.5", "0.7"),
    ("brief", "kind"),
    ("tiny", "huge"),
    ("cut=80", "cut=90"),
    ("word in WORDS", "word not in WORDS"),
    ("length > threshold", "length >= threshold"),
    ("above, 50", "above, 90"),
    ("make(2)", "make(3)"),
    ("helper(text) and", "helper(text) or"),
    ("self.name + self.client", "self.client + self.name"),
    ("Thanks", "Please"),
    ("API_KEY and", "API_KEY and '' and"),
]
NO_EDITS = [
    ("import askless,", "# A comment.\n\n\nimport askless,"),
    ("        return False", "        # Not spam.\n\n        return False"),
    ("helper(text) and PATTERN.search(text) or", "(helper(text)\n and PATTERN.search(text)\n) or"),
    ("Asks a model.", "Asks."),
    ("item: str", "item"),
    ("cost=1", "cost=2"),
    ("UNREAD = 1", "UNREAD = 2"),
    ("unused=1", "unused=2"),
    ("9f8e7d6c5b", "0a1b2c3d4e"),
    ("{}, 0", "{'x': 1}, 7"),
]
_FOLDERS = count()


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])

    def write(old="", new=""):
        (folder := tmp_path / str(next(_FOLDERS))).mkdir()
        files = {"judges.py": MODULE, "prompts.py": 'SUFFIX = "Thanks"'}
        assert old in "".join(files.values())
        for name, text in files.items():
            (folder / name).write_text(text.replace(old, new))
        sys.modules.pop("prompts", None)
        return folder / "judges.py"

    yield write
    sys.modules.pop("prompts", None)


def loaded(path):
    return load_rule(f"{path}:judge").checks[0]


def fingerprint(path):
    return Dependencies(loaded(path)).fingerprint


@pytest.mark.parametrize(("old", "new"), EDITS + NO_EDITS)
def test_what_is_an_edit(write, old, new):
    parts = edited_parts(fingerprint(write()), fingerprint(write(old, new)))
    assert bool(parts) == ((old, new) in EDITS), parts


CASES = {
    "an import inside": "def f(x):\n    from prompts import SUFFIX\n    return SUFFIX",
    "a base's method": """
class A:
    def __call__(self, x): return x > @
class B(A):
    def __call__(self, x): return super().__call__(x)
f = B()""",
    "objects in a list": """
class Test:
    def __init__(self, least): self.least, self.seen = least, []
    def update(self, x): return self.seen.append(x) or x > self.least
TESTS = [Test(@)]
def f(x): return all(test.update(x) for test in TESTS)""",
    "a method named like a list's": """
class A:
    least = @
    def add(self, x): return x > self.least
    def __call__(self, x): return self.add(x)
f = A()""",
    "a method by its name": """
class A:
    def __call__(self, x): return getattr(self, "on_" + "int")(x)
    def on_int(self, x): return x > @
f = A()""",
    "a request": "B = {'t': @}\ndef f(x):\n    B['x'] = x\n    return len(B)",
    "a copy that is changed": """
words = [@]
def send(words, x): words.append(x)
def f(x): return send(list(words), x)""",
    "a log that is handed over": """
log, least = [], @
def note(x, into): into.append(x)
def f(x): return note(x, log) or least""",
    "Jinja": "import jinja2\nP = jinja2.Template('@: {{ x }}')\ndef f(x): return P.render(x=x)",
    "pandas": "import pandas\nS = pandas.Series([@])\ndef f(x): return S[0]",
    "a defaultdict": "import collections as c\nD = c.defaultdict(int, a=@)\ndef f(x): return D[x]",
    "a setting": """
import configparser
(C := configparser.ConfigParser()).read_dict({'a': {'b': @}})
def f(x): return C['a']['b']""",
    "a field's default": """
import pydantic
class V(pydantic.BaseModel):
    least: int = @
def f(x): return x > V().least""",
    "only the setting that is read": """
import dataclasses, random
@dataclasses.dataclass
class C:
    least: int
    cap: float
c, d = C(@, random.random()), {'least': 1, 'cap': random.random()}
def f(x): return x > c.least + d['least']""",
    "an enum": "import enum\nclass E(enum.Enum):\n    A = (@,)\ndef f(x): return E.A.value",
    "a named tuple": """
import typing
class S(typing.NamedTuple):
    least: int
s = S(@)
def f(x): return s.least""",
    "a subclass of dict": "class C(dict): ...\nc = C(t=@)\ndef f(x): return c.get('t')",
    "a copy that a helper makes": """
def send(messages, x):
    messages = list(messages)
    messages.append(x)
M = [@]
def f(x): return send(M, x)""",
    "a message": "M = [{'a': @}, {}]\ndef f(x):\n    M[1]['a'] = x\n    return len(M)",
    "a memo": "def f(x, memo={}):\n    result = @\n    memo[x] = result\n    return result",
    "a counter under a decorator": """
import functools
def retried(function):
    wrapper = lambda *arguments: function(*arguments)
    return functools.wraps(function)(wrapper)
class A:
    def __init__(self): self.calls, self.least = 0, @
    def ask(self, x):
        self.calls += 1
        return x > self.least
    ask = retried(ask)
f = A().ask""",
    "objects that all know each other": """
class Node: ...
nodes = [Node() for _ in range(12)]
for node in nodes: node.links, node.least = nodes[:], @
def f(x): return all(each.links and each.least for each in nodes)""",
    "a client": """
import logging, openai
client, least = openai.OpenAI(api_key='-'), @
def f(x): return logging.debug(client.chat.completions) or least""",
}


@pytest.mark.parametrize("case", CASES)
def test_an_edit_is_seen_and_a_call_is_none(case, write):
    found = []
    for number in "112":
        path = write("Thanks", number)
        code = re.sub("@(?!data)", number, CASES[case])
        path.write_text(f"import askless\n{code}\njudge = askless.check(f)")
        found.append(Dependencies(judge := loaded(path)).fingerprint)
        judge(5)
        assert not edited_parts(found[-1], Dependencies(judge).fingerprint)
    assert not edited_parts(found[0], found[1])
    assert edited_parts(found[0], found[2])


def test_running_a_check_is_no_edit_and_nor_is_a_file_that_changes_under_it(write):
    judge = loaded(path := write())
    before = Dependencies(judge).fingerprint
    judge("win a prize")
    assert Dependencies(judge).fingerprint == before
    path.write_text(MODULE.replace("helper(text) and", "helper(text) or"))
    meanwhile = Dependencies(judge).fingerprint
    assert not edited_parts(before, meanwhile)
    assert edited_parts(meanwhile, fingerprint(path))


def test_code_with_no_file_and_lambdas_on_one_line():
    def of(function):
        return Dependencies(askless.check(function)).fingerprint

    first, second = (lambda n: n > 1), (lambda n: n > 2)
    assert edited_parts(of(first), of(second))
    assert not edited_parts(of(eval("lambda n: n > 1")), of(eval("\nlambda n:  n > 1")))
    assert edited_parts(of(eval("lambda n: n > 1")), of(eval("lambda n: n < 1")))
    assert edited_parts(of({"a"}.__contains__), of({"b"}.__contains__))


OTHER_PYTHON = os.environ.get("OTHER_PYTHON")
PRINT = """
import json, sys
from askless.jobs.loading import load_rule
from askless.runtime.edits.fingerprints import Dependencies
[judge] = load_rule(sys.argv[1]).checks
print(json.dumps([sys.version_info[:2], Dependencies(judge).fingerprint]))
"""


@pytest.mark.skipif(not OTHER_PYTHON, reason="make test-3.13 gives it a second Python")
def test_another_python_is_no_edit_and_hides_none(write):
    before = fingerprint(write())
    for old, new in [("", ""), ("helper(text) and", "helper(text) or")]:
        command = [Path(OTHER_PYTHON).absolute(), "-c", PRINT, f"{write(old, new)}:judge"]
        version, there = json.loads(subprocess.check_output(command))
        assert tuple(version) != sys.version_info[:2]
        assert there.keys() == before.keys()
        assert bool(edited_parts(before, there)) == bool(old)
