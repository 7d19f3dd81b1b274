"""A saved plan, learned rule or router with one part changed: a clear error, or it still works."""

import json
from pathlib import Path
from random import Random

import pytest

import askless
from askless.learn import Router

TESTS = Path(__file__).parent.parent
JUNK = [None, True, -1, 0, 3, 2**70, 1e308, "", "x", [], [[]], ["x"], {}, {"x": 1}]


def use_plan(path):
    plan = askless.Plan.load(path)
    repr(plan)
    rule = askless.all_of(askless.check(bool, name=name, cost=1) for name in plan.order)
    for strategy in plan, plan.warm_start():
        assert askless.Rule(rule, strategy=strategy)(1)


def use_rule(path):
    askless.load_rule(path).replace(on_error="unknown").decide({"age": 70, "tsh": 50})


def use_router(path):
    assert Router(list("xyz"), method="linear").load(path).choose([1, 0, 0]).action in "xyz"


def use_text_router(path):
    router = Router(list("xy")).load(path)
    assert router.choose({"size": 1}).action in repr(router.report())


def damage(node, rng):
    key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if isinstance(node[key], dict | list) and node[key] and rng.random() < 0.8:
        damage(node[key], rng)
    elif rng.random() < 0.2:
        del node[key]
    else:
        node[key] = rng.choice(JUNK)


@pytest.mark.parametrize(
    ("sample", "use"),
    [
        ("offline/plan-version-1", use_plan),
        ("api/rule-version-1", use_rule),
        ("learn/router-version-1", use_router),
        ("learn/router-version-2", use_text_router),
    ],
)
def test_a_damaged_file_never_gives_a_traceback(sample, use, tmp_path):
    use(source := TESTS / f"{sample}.json")
    path, refused = tmp_path / "damaged.json", 0
    for seed in range(400):
        damage(content := json.loads(source.read_text()), Random(seed))
        path.write_text(json.dumps(content))
        try:
            use(path)
        except askless.InputError:
            refused += 1
    assert refused > 200
