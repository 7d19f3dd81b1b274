"""A plan unfolded into a tree as items walk it, so that each choice is made once."""

from copy import copy
from functools import cached_property

from askless.logic.formula import Formula
from askless.logic.outcomes import ANSWERS, Outcomes, members
from askless.logic.status import Status
from askless.planning.plans import Plan, next_check

_MAX_STEPS = 20_000


class Step:
    """Where items with the same outcomes so far stand, and the check that they ask next."""

    def __init__(self, tree: "StepTree", outcomes: Outcomes, known: int) -> None:
        self.tree = tree
        self.outcomes = outcomes
        self.known = known
        """The checks whose outcomes the caller supplied."""
        status = tree.latest = Status(tree.formula, outcomes, tree.latest)
        self.check = next_check(tree.plan, status)
        self.value = status.value
        self.failures = status.matters & outcomes.failed
        """The failed checks that keep the rule from being settled."""
        self.exact = True
        self._cuts: dict[bool | None, Step] = {}
        self._next: list[Step | None] = [None] * len(outcomes)

    def after(self, outcome: int) -> "Step":
        """Where an item stands once `check` has given an outcome."""
        step = self._next[outcome]
        if step is None:
            assert self.check is not None
            outcomes = self.outcomes.after(self.check, outcome)
            step = self._next[outcome] = self.tree.grow(outcomes, self.known)
        return step

    def aside(self, check: int, outcome: int) -> "Step":
        """Where an item stands once some other check has given an outcome."""
        return Step(self.tree, self.outcomes.after(check, outcome), self.known)

    def cut(self, answer: bool | None) -> "Step":
        """The last step of an item that takes a shortcut here, or gives up."""
        if answer not in self._cuts:
            step = self._cuts[answer] = copy(self)
            step.certificate = 0
            vars(step).pop("because", None)
            step.check, step.value, step.failures, step.exact = (
                None,
                ANSWERS.index(answer),
                0,
                False,
            )
        return self._cuts[answer]

    def ended(self) -> "Step":
        """The last step of an item that has its answer, and asks nothing more for the record."""
        step = copy(self)
        step.check = None
        return step

    @cached_property
    def certificate(self) -> int:
        return Status(self.tree.formula, self.outcomes).certificate()

    @cached_property
    def because(self) -> dict[str, bool | None]:
        """The certificate by name or, where there is none, the outcomes that were seen."""
        names, outcomes = self.tree.formula.names, self.outcomes
        checks = self.certificate if self.exact else outcomes.asked & ~outcomes.failed
        return {names[check]: ANSWERS[outcomes.of(check)] for check in members(checks)}


class StepTree:
    """The steps of one plan. A tree that grows too large starts afresh."""

    def __init__(self, formula: Formula, plan: Plan) -> None:
        self.formula = formula
        self.plan = plan
        self.latest: Status | None = None
        """The next new step is nearly always the child of the last one."""
        self._clear()

    def at(self, outcomes: Outcomes, known: int) -> Step:
        """The step for an item that joins the plan with some outcomes, of which some came free."""
        if (step := self._starts.get((outcomes, known))) is None:
            step = self._starts[outcomes, known] = self.grow(outcomes, known)
        return step

    def grow(self, outcomes: Outcomes, known: int) -> Step:
        self._size += 1
        if self._size > _MAX_STEPS:
            self._clear()
        return Step(self, outcomes, known)

    def _clear(self) -> None:
        self._size = 0
        self.root = Step(self, Outcomes(), 0)
        self._starts: dict[tuple[Outcomes, int], Step] = {}
