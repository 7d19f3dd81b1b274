from itertools import islice

import askless
from examples import stdlib_demo


def test_the_learned_order_agrees_with_the_written_one():
    modules = [*islice(stdlib_demo.standard_library(), 25), {"text": "def broken(:"}]
    rule = askless.Rule(stdlib_demo.worth_reading)
    answers = list(rule.map(modules))
    assert answers == list(rule.replace(strategy="written").map(modules))
    assert any(answers)
    assert answers[-1] is False
