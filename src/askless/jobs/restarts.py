"""The rule for one start of a job, which takes over what earlier starts spent and learned."""

import secrets
from contextlib import suppress
from dataclasses import replace

from askless.api.rule import Rule, engine_of, options_of, restore
from askless.budget.shares import divide, parts_for_start
from askless.errors import InputError
from askless.files.saved import read_saved
from askless.jobs.resuming import History
from askless.reports.report import Report
from askless.runtime.state import State


class Restart:
    """Begins a start in the journal.

    Attributes:
        rule: It has what is left of the cap, and this start's share of the budget's risk.
    """

    def __init__(self, rule: Rule, history: History | None, *, is_table: bool) -> None:
        self.rule, self._cap = rule, rule.max_spend
        self._borrowed: set[str] = set()
        self._spent_before = 0.0
        if history is None:
            return
        counted = engine_of(rule).accounts.spent  # A loaded state may have counted some.
        self._spent_before = max(history.spent - counted, 0.0)
        seed = _table_seed(rule, history) if is_table else None
        if is_table or history.records or history.results or history.spent > counted:
            self._take_over(history, seed)
        history.begin(max(history.spent, counted), seed)

    def finish(self) -> Report:
        """The report, which covers this start and what the rule had counted before it."""
        engine_of(self.rule).forget(self._borrowed)
        before = self._spent_before if self._spent_before > 1e-9 * (self._cap or 1) else 0.0
        return replace(self.rule.report(), max_spend=self._cap, spent_before_resuming=before)

    def _take_over(self, history: History, seed: int | None) -> None:
        state, learned = engine_of(self.rule).state(), None
        with suppress(OSError, InputError):  # It only saves some learning.
            learned = read_saved(history.learned_path, State)
        # A start that released no answer has used none of its share of the risk.
        parts = parts_for_start(history.starts) if history.records else 1
        options = divide(options_of(self.rule), parts, spent=self._spent_before)
        if seed is None:
            self.rule = restore(self.rule.expression, options, state)
        else:
            self.rule = self.rule.replace(**options | {"seed": seed}).merge(self.rule)
        if learned:
            engine = engine_of(self.rule)
            spent = engine.accounts.spent
            self._borrowed = learned.tallies.keys() - state.tallies.keys()
            engine.absorb(learned)
            if (cap := self.rule.max_spend) is not None:
                engine.allow(cap - spent)


def _table_seed(rule: Rule, history: History) -> int:
    """An unfinished table keeps its coins, and every other gets its own."""
    if history.seed is not None:
        return history.seed
    own: int | None = options_of(rule)["seed"]
    return secrets.randbits(62) if own is None or history.records else own
