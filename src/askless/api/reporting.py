"""Turns a core's books into a report."""

from dataclasses import asdict

from askless.budget.controller import Governor
from askless.logic.formula import Formula
from askless.logic.outcomes import members
from askless.reports.report import BudgetReport, CheckReport, Report, ResourceReport
from askless.runtime.costs.counters import total
from askless.runtime.engine import Core
from askless.runtime.state import Counted


def report_on(core: Core, strategy: str) -> Report:
    program, meter = core.program, core.meter
    with core.lock:
        core.collect()
        tally = total(core.books.tallies().values())
        order = core.strategy.order
        budget = _budget_report(core.governor, program.formula) if core.governor else None

    checks, resources = {}, {}
    spent = written = 0.0
    for unit, name in enumerate(program.names):
        counted = tally.units.get(name, Counted())
        cost = meter.value(counted.money, counted.seconds)
        spent += cost
        each = cost / counted.asked if counted.asked else meter.value(*meter.expected(unit))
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
        strategy=strategy,
        order=[program.names[check] for check in order],
        unit="price" if meter.priced else "seconds",
        spent=spent,
        estimated_written_cost=written,
        estimated_saving=written / spent if spent else None,
        checks=checks,
        resources=resources,
        budget=budget,
    )


def _budget_report(governor: Governor, formula: Formula) -> BudgetReport:
    own = governor.standing()
    streams = [*([[own]] if own.totals.answers else []), *governor.jobs] or [[own]]
    standings = [standing for stream in streams for standing in stream]
    totals = [standing.totals for standing in standings]
    busiest = max(standings, key=lambda standing: standing.totals.answers)
    bounds = [each.mistakes.get("max_error", sum(each.mistakes.values())) for each in totals]
    return BudgetReport(
        **asdict(governor.budget),
        streams=len(streams),
        answers=int(sum(each.answers for each in totals)),
        shortcuts=int(sum(each.shortcuts for each in totals)),
        audits=int(sum(each.audits for each in totals)),
        catches=int(sum(each.catches for each in totals)),
        mistakes_bound=int(sum(bounds)),
        audit_rate=busiest.audit_rate,
        skipping=[formula.names[check] for check in members(busiest.skipping)],
        warning=next((each.warning for each in standings if each.warning), None),
    )
