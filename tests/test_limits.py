"""Past a stated limit, the refusal comes before memory or time runs out."""

import subprocess
import sys

import pytest

CAPS = """\
import resource
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
import functools, askless

def checks(count):
    return [askless.check(bool, name=f"c{n}", cost=1) for n in range(count)]

def plan(text, method):
    names = [f"c{n}" for n in range(40) if f"c{n} " in f"{text} "]
    log = [{name: (row + 1) % (n + 2) == 0 for n, name in enumerate(names)} for row in range(500)]
    askless.plan(text, costs=dict.fromkeys(names, 1), log=log, method=method)

a, b = checks(2)
PAIRS = " or ".join(f"c{n} and c{n + 20}" for n in range(20))
"""
CASES = {
    "askless.Rule(askless.all_of(checks(10_001)))": "10,000",
    "askless.parse('(' * 10**6 + 'c0', [a])": "100",
    "askless.parse(' or '.join(['c0 and c1'] * 200_000), [a, b])": "100,000",
    "functools.reduce(lambda e, _: (e & a) | (e & b), range(60), a)": "100,000",
    "plan(PAIRS, 'best-order')": "14",
    "plan(PAIRS, 'best-tree')": "10",
    "plan(PAIRS, 'interleave')": "500",
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
@pytest.mark.parametrize(("code", "limit"), CASES.items())
def test_the_refusal_names_the_limit_under_a_memory_and_time_cap(code, limit, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    result = subprocess.run([sys.executable, "-c", CAPS + code], capture_output=True, text=True)
    message = result.stderr.partition("askless.errors.InputError")[2]
    assert limit in message, result.stderr[-500:]
