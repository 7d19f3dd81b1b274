"""The rule for one start of a job, which takes over what earlier starts spent and learned."""

from dataclasses import replace

import msgspec

from askless.api.inner import Inner
from askless.budget.guarantee.ledger import SavedLedger, ShortcutCounts, Totals
from askless.budget.guarantee.risk import for_start
from askless.budget.guarantee.terms import Budget, Counts
from askless.jobs.resuming.history import History, gathered_spending
from askless.reports.report import Report
from askless.runtime.state import State
from askless.store.journal import Journal, Start
from askless.store.results import SET_ASIDE


class Restart:
    """Begins a start in the journal.

    Attributes:
        rule: It counts the job's earlier spending, and has this start's share of the risk.
        number: What the journal calls this start, or 0 with no journal.
    """

    def __init__(self, rule: Inner, history: History | None) -> None:
        self.rule, self.number, self.spent_before = rule, 0, 0.0
        self._given = rule
        self._borrowed: set[str] = set()
        self._earlier: list[Start] = []
        if history is None:
            return
        journal = history.journal
        self._earlier = journal.starts()
        spending = journal.spending(journal.account)
        if not history.is_empty:
            # The records that failed are asked again, and their failures may have cost nothing.
            set_aside = sum(row.money for row in journal.spending(SET_ASIDE))
            unbilled = min(sum(row.failed for row in spending), set_aside)
            self.rule = self._with_share(unbilled)
            own, counted = self.rule.state().tallies.keys(), self.rule.spent
            if learned := journal.fact("learned", State):
                self.rule.absorb(learned)
            self.rule.count(spending)
            self._borrowed = self.rule.state().tallies.keys() - own
            self.spent_before = self.rule.spent - counted
        self.number = journal.begin()

    def finish(self, journal: Journal | None) -> Report:
        """The report: this start's calls, and the shortcuts of all the starts."""
        if journal:  # It alone knows what workers spent on chunks that they never delivered.
            self.rule.count(gathered_spending(journal, self.rule.options["cache"]))
            journal.end(self.number, self.rule.ledgers())
        self.rule.forget(self._borrowed)
        budget = self._given.budget
        shortcuts = [each for each in self._earlier if each.false_shortcuts + each.true_shortcuts]
        earlier = [ledger for each in self._earlier for ledger in _ledgers(each, budget)]
        report = self.rule.report(earlier if shortcuts else [])
        if report.budget and shortcuts:  # The starts' shares of the risk add up to the job's.
            report = replace(report, budget=replace(report.budget, confidence=budget.confidence))
        before = self.spent_before if self.spent_before > 1e-12 else 0.0
        return replace(report, max_spend=self._given.rule.max_spend, spent_before_resuming=before)

    def _with_share(self, unbilled: float) -> Inner:
        """A start that released no answer has used none of the risk. Each gets new coins."""
        given, used = self._given, sum(each.has_released for each in self._earlier)
        options: dict[str, object] = {}
        if used:
            options["confidence"] = 1 - for_start(1 - given.budget.confidence, used)
        if given.rule.max_spend is not None:
            options["max_spend"] = given.rule.max_spend + unbilled
        return given.copy(**options)


def _ledgers(start: Start, budget: Budget) -> list[SavedLedger]:
    """Those that a start ended with. Of one that was cut off, only its limits are known."""
    saved = msgspec.json.decode(start.ledgers or b"[]", type=list[SavedLedger])
    if sum(each.totals.answers for each in saved) == start.records:
        return saved
    shortcuts: list[float] = [start.false_shortcuts, start.true_shortcuts]
    counts = Counts(start.records, start.true_answers)
    mistakes = {
        term.name: float(
            int(min(sum(shortcuts[each] for each in term.answers), term.allowance(counts)))
        )
        for term in budget.terms
    }
    totals = Totals(start.records, start.true_answers, sum(shortcuts), mistakes=mistakes)
    return [SavedLedger(totals, ShortcutCounts(by_answer=shortcuts, wrong=shortcuts))]
