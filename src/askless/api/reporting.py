"""Turns an engine's counts into a report."""

from collections import Counter
from dataclasses import asdict
from itertools import pairwise

from askless.budget.guarantee.auditor import LedgerSummary
from askless.budget.guarantee.ledger import ShortcutCounts, Totals
from askless.budget.guarantee.terms import Budget
from askless.logic.formula import Formula
from askless.logic.outcomes import members
from askless.reports.advice import TableAdvice
from askless.reports.budget import BudgetReport
from askless.reports.labels import summarise
from askless.reports.report import CheckReport, Report, ResourceReport
from askless.runtime.engine import Engine
from askless.runtime.state import Counted


def report_on(engine: Engine, job: list[LedgerSummary] | None = None) -> Report:
    """`job` gives the ledgers of one guarantee, in place of the engine's own."""
    max_spend = engine.accounts.max_spend
    program, estimator, auditor = engine.program, engine.accounts.estimator, engine.policy.auditor
    tally, order, ledgers = engine.summary()
    ledgers = [[LedgerSummary(Totals(), ShortcutCounts(), None, 0)], job] if job else ledgers
    checks, resources = {}, {}
    spent = written = least = most = saved = 0.0
    hits = 0
    for unit, name in enumerate(program.names):
        counted = tally.units.get(name, Counted())
        cost = estimator.value(counted.money, counted.seconds)
        spent += cost
        seconds = counted.seconds if counted.seconds and not counted.money else None
        each = cost / counted.asked if counted.asked else estimator.value(*estimator.expected(unit))
        fewest_calls, most_calls = counted.written_surely, tally.items - counted.written_surely_not
        if not program.is_check(unit):  # The written order would have used the cache too.
            fewest_calls = max(fewest_calls - counted.hits, 0)
        # What a rule's own pilot bought is no saving of the cache's.
        earlier = counted.hits - min(counted.ahead, counted.hits)
        hits, saved = hits + earlier, saved + counted.saved * earlier / max(counted.hits, 1)
        ahead = counted.ahead if program.is_check(unit) else min(counted.ahead, counted.hits)
        written += (min(max(counted.written_calls, fewest_calls), most_calls) + ahead) * each
        least += (fewest_calls + ahead) * each
        most += (most_calls + ahead) * each
        if program.is_check(unit):
            checks[name] = CheckReport(
                asked=counted.asked,
                true=counted.true,
                false=counted.false,
                unknown=counted.unknown,
                failed=counted.failed,
                skipped=max(tally.items - counted.asked, 0),
                decided=counted.decided,
                cost=cost,
                seconds=seconds,
            )
        else:
            resources[name] = ResourceReport(
                fetched=counted.asked,
                failed=counted.failed,
                cost=cost,
                seconds=seconds,
                is_feature=unit >= program.rule_units,
            )

    totals = [each.labels for stream in ledgers for each in stream if each.labels]
    labels, confusions = summarise(
        sum((each.given for each in totals), Counter()),
        sum((each.confusions for each in totals), Counter()),
    )
    retired = estimator.value(tally.retired.money, tally.retired.seconds)
    units = tally.units.values()
    return Report(
        items=tally.items,
        answers={kind: tally.answers[kind] for kind in ("true", "false", "unknown", "failed")},
        strategy=engine.policy.strategy_name,
        order=[program.names[check] for check in order],
        unit="price" if estimator.priced else "seconds",
        spent=spent + retired,
        estimated_written_cost=written,
        estimated_saving=written / spent if spent else None,
        least_saving=least / spent if spent else None,
        most_saving=most / spent if spent else None,
        spent_on_earlier_versions=retired,
        assumed_for_failures=sum(each.assumed for each in units),
        max_spend=max_spend,
        undecided=tally.capped,
        cache_hits=hits,
        cache_saved=saved,
        checks=checks,
        resources=resources,
        budget=_budget_report(auditor.budget, ledgers, program.formula) if auditor else None,
        labels=labels if program.gives_labels else None,
        confusions=confusions,
        currency=program.currency,
        feature_failures=sum(
            resources[name].failed for name in program.names[program.rule_units :]
        ),
    )


def _budget_report(
    budget: Budget, ledgers: list[list[LedgerSummary]], formula: Formula
) -> BudgetReport:
    [own], *jobs = ledgers
    streams = jobs if jobs and not own.totals.answers else ledgers
    summaries = [summary for stream in streams for summary in stream]
    totals = [summary.totals for summary in summaries]
    busiest = max(summaries, key=lambda summary: summary.totals.answers)
    kinds: Counter[str] = Counter()
    for summary in summaries:
        kinds.update({name: int(count) for name, count in summary.counts.by_proposer.items()})
    return BudgetReport(
        **asdict(budget),
        streams=sum(max((each.parts for each in stream), default=1) for stream in streams),
        answers=int(sum(each.answers for each in totals)),
        shortcuts=int(sum(each.shortcuts for each in totals)),
        audits=int(sum(each.audits for each in totals)),
        catches=int(sum(each.catches for each in totals)),
        mistakes_bound=sum(map(_mistakes, summaries)),
        true_answers=int(sum(each.true for each in totals)),
        wrong_true_bound=sum(_wrong(each, True) for each in summaries),
        wrong_false_bound=sum(_wrong(each, False) for each in summaries),
        shortcuts_by_kind=dict(kinds),
        calls_saved=round(sum(map(_calls_saved, summaries))),
        share_asked=_share_asked(busiest),
        audit_rate=busiest.audit_rate,
        skipping=[formula.names[check] for check in members(busiest.skipping)],
        protects_rarer=budget.protects_rarer,
        advice=TableAdvice(*advice) if (advice := summaries[-1].advice) else None,
    )


def _mistakes(ledger: LedgerSummary) -> int:
    bounds = ledger.totals.mistakes
    return int(bounds.get("max_error", sum(bounds.values())))


def _wrong(ledger: LedgerSummary, answer: bool) -> int:
    """The least of the bounds that cover one kind of mistake."""
    totals, counts = ledger.totals, ledger.counts
    uncounted = totals.shortcuts - sum(counts.by_answer)  # by a release that kept no such counts
    own_limit = totals.mistakes.get("min_precision" if answer else "min_recall", totals.shortcuts)
    return int(min(counts.wrong[answer] + uncounted, own_limit, _mistakes(ledger)))


def _calls_saved(ledger: LedgerSummary) -> float:
    """Audits show how many more checks a shortcut would have asked."""
    counts = ledger.counts
    each = counts.audited_calls / counts.audited_items if counts.audited_items else 1.0
    return ledger.totals.shortcuts * each


def _share_asked(ledger: LedgerSummary) -> list[tuple[int, float]]:
    *earlier, _ = [(0.0, 0.0), *ledger.counts.timeline]  # The last stretch may be too short.
    points = [*(earlier or [(0.0, 0.0)]), (ledger.totals.answers, ledger.totals.shortcuts)]
    return [
        (int(answers), 1 - (shortcuts - shortcuts_before) / (answers - answers_before))
        for (answers_before, shortcuts_before), (answers, shortcuts) in pairwise(points)
        if answers > answers_before
    ]
