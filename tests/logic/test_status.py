"""`Status` on partly asked items, against the reference evaluator and brute force."""

import itertools
import random

import pytest

from askless import UNKNOWN
from askless.logic.formula import Formula
from askless.logic.outcomes import ANSWERS, FAILED, FALSE, MAYBE, TRUE, Outcomes, members
from askless.logic.reference import evaluate
from askless.logic.status import Status
from tests.support import Scenario

RETURNED = {FALSE: False, MAYBE: UNKNOWN, TRUE: True}
OPEN = "open"

pytestmark = pytest.mark.parametrize("seed", range(60))


def formula_for(seed, checks=6):
    return Formula(Scenario(seed, checks=checks, scorecards=seed >= 25).expression)


def reference(formula, given, expression=None):
    """The answer where only some checks have values, or `OPEN`."""
    try:
        chosen = formula.expression if expression is None else expression
        return evaluate(chosen, lambda check: RETURNED[given[formula.index[check.name]]])
    except KeyError:
        return OPEN


def walks(seed):
    """Each status met while asking allowed checks at random, with the outcomes so far."""
    formula, rng = formula_for(seed, checks=5), random.Random(seed)
    for _ in range(5):
        given, status = {}, Status(formula, Outcomes())
        yield formula, given, status
        while status.allowed:
            check = rng.choice(list(members(status.allowed)))
            given = given | {check: rng.choice((FALSE, TRUE, TRUE, MAYBE, FAILED))}
            status = Status(formula, status.outcomes.after(check, given[check]))
            yield formula, given, status


def test_it_is_settled_exactly_when_the_reference_is(seed):
    for formula, given, status in walks(seed):
        assert (OPEN if status.value is None else ANSWERS[status.value]) is reference(
            formula, given
        )


def test_a_check_is_allowed_exactly_when_unasked_with_a_true_guard(seed):
    for formula, given, status in walks(seed):
        assert list(members(status.allowed)) == [
            number
            for number, check in enumerate(formula.checks)
            if number not in given
            and (check.when is None or reference(formula, given, check.when) is True)
        ]


def test_no_value_of_the_checks_outside_a_certificate_changes_the_answer(seed):
    tried = set()
    for formula, given, status in walks(seed):
        because = {check: given[check] for check in members(status.certificate())}
        if status.value is not None and tuple(because.items()) not in tried:
            tried.add(tuple(because.items()))
            others = list(members(formula.everything & ~status.certificate()))
            for values in itertools.product(RETURNED, repeat=len(others)):
                whole = dict(zip(others, values, strict=True)) | because
                assert reference(formula, whole) is ANSWERS[status.value]


def test_an_open_rule_has_something_to_ask_or_a_failure_to_raise(seed):
    for _, _, status in walks(seed):
        assert bool(status.askable or status.matters & status.outcomes.failed) is (
            status.value is None
        )
        assert status.first_written() in (list(members(status.askable)) or [None])


def test_a_status_built_on_an_earlier_one_is_the_same_as_a_fresh_one(seed):
    rng, formula = random.Random(seed), formula_for(seed)
    status = Status(formula, Outcomes())
    for check in rng.sample(range(len(formula.checks)), len(formula.checks)):
        outcomes = status.outcomes.after(check, rng.randrange(4))
        status = Status(formula, outcomes, status)
        assert vars(status) == vars(Status(formula, outcomes))
