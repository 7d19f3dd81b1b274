"""Turns an engine's counts into a report."""

from dataclasses import asdict

from askless.budget.auditor import LedgerSummary
from askless.budget.terms import Budget
from askless.logic.formula import Formula
from askless.logic.outcomes import members
from askless.reports.report import BudgetReport, CheckReport, Report, ResourceReport
from askless.runtime.engine import Engine
from askless.runtime.state import Counted


def report_on(engine: Engine) -> Report:
    program, estimator, auditor = engine.program, engine.accounts.estimator, engine.policy.auditor
    tally, order, ledgers = engine.summary()
    checks, resources = {}, {}
    spent = written = 0.0
    for unit, name in enumerate(program.names):
        counted = tally.units.get(name, Counted())
        cost = estimator.value(counted.money, counted.seconds)
        spent += cost
        each = cost / counted.asked if counted.asked else estimator.value(*estimator.expected(unit))
        written += counted.written_calls * each
        if program.is_check(unit):
            checks[name] = CheckReport(
                asked=counted.asked,
                true=counted.true,
                false=counted.false,
                unknown=counted.unknown,
                failed=counted.failed,
                skipped=tally.items - counted.asked,
                decided=counted.decided,
                cost=cost,
            )
        else:
            resources[name] = ResourceReport(
                fetched=counted.asked, failed=counted.failed, cost=cost
            )

    return Report(
        items=tally.items,
        answers={kind: tally.answers[kind] for kind in ("true", "false", "unknown", "failed")},
        strategy=engine.policy.strategy_name,
        order=[program.names[check] for check in order],
        unit="price" if estimator.priced else "seconds",
        spent=spent,
        estimated_written_cost=written,
        estimated_saving=written / spent if spent else None,
        checks=checks,
        resources=resources,
        budget=_budget_report(auditor.budget, ledgers, program.formula) if auditor else None,
    )


def _budget_report(
    budget: Budget, ledgers: list[list[LedgerSummary]], formula: Formula
) -> BudgetReport:
    [own], *jobs = ledgers
    streams = jobs if jobs and not own.totals.answers else ledgers
    summaries = [summary for stream in streams for summary in stream]
    totals = [summary.totals for summary in summaries]
    busiest = max(summaries, key=lambda summary: summary.totals.answers)
    bounds = [each.mistakes.get("max_error", sum(each.mistakes.values())) for each in totals]
    return BudgetReport(
        **asdict(budget),
        streams=len(streams),
        answers=int(sum(each.answers for each in totals)),
        shortcuts=int(sum(each.shortcuts for each in totals)),
        audits=int(sum(each.audits for each in totals)),
        catches=int(sum(each.catches for each in totals)),
        mistakes_bound=int(sum(bounds)),
        audit_rate=busiest.audit_rate,
        skipping=[formula.names[check] for check in members(busiest.skipping)],
        warning=next((each.warning for each in summaries if each.warning), None),
    )
