"""Turns a core's books into a report."""

from askless.reports.report import CheckReport, Report, ResourceReport
from askless.runtime.books import total
from askless.runtime.core import Core
from askless.runtime.state import Counted


def report_on(core: Core, strategy: str) -> Report:
    program, meter = core.program, core.meter
    with core.lock:
        core.collect()
        tally = total(core.books.tallies().values())
        order = core.strategy.order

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
    )
