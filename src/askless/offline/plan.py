"""`plan`: the best way to ask, its cost and a lower bound, before anything runs."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from askless.api.rule import Rule
from askless.errors import InputError
from askless.logic.expression import Expression
from askless.logic.outcomes import UNASKED
from askless.offline.planned import Plan
from askless.offline.tree_drawing import draw_tree
from askless.planning.cross_validation import cross_validate
from askless.planning.inputs.blanks import cost_range
from askless.planning.inputs.distribution import Distribution, merge_duplicates
from askless.planning.inputs.trace import Trace
from askless.planning.lower_bound import certificate_lower_bound
from askless.planning.methods.registry import Solution, solve
from askless.planning.plans import Order, written
from askless.reports.plan import Branch, Usage
from askless.reports.views import abridged
from askless.stats.encoding import encode_patterns
from askless.stats.evidence import apportion

if TYPE_CHECKING:
    from askless.offline.plan_inputs import File, NamedOracle

_MAX_PATTERNS = 1024
_PRIOR_ITEMS = 1024.0  # how much evidence a warm start credits to probabilities


def plan(
    rule: "File | Expression | Rule",
    *,
    costs: "File | Mapping[str, float] | None" = None,
    log: Any = None,
    probabilities: Mapping[str, float] | None = None,
    oracle: "NamedOracle | None" = None,
    method: str = "auto",
    epsilon: float | None = None,
    gamma: float | None = None,
) -> Plan:
    """Find the cheapest way to get a rule's answers, without calling any check.

    Args:
        rule: A trace folder, which needs nothing else. Or a `Rule`, an expression, rule text or
            a file of it, with one of `log`, `probabilities` and `oracle`.
        costs: A cost table's file, or costs by name. They replace those that checks declare.
        log: Outcomes, as a file, a dataframe, a mapping of columns or a list of mappings. A null
            is a check that was not asked. A `weight` column says how many items a row stands for.
        probabilities: Each check's chance of true, with checks taken to be independent. The
            cost table's `probability` column serves too.
        oracle: `oracle(name, given)` is a check's chance of true, given other outcomes by name.
        method: `"auto"` picks the best planner that fits. The others are `"ratio"`, `"greedy"`,
            `"greedy-prime"`, `"read-once"`, `"depth-first"`, `"interleave"`, `"k-of-n"`,
            `"search"`, `"best-order"` and `"best-tree"`.
        epsilon, gamma: For `"greedy-prime"`, how accurate the probabilities are. 0.2 and 0.1.

    Returns:
        A `Plan`, with the order to ask in, its expected cost and a lower bound.

    Example:
        >>> best = plan("a or b", costs={"a": 4, "b": 1}, probabilities={"a": 0.5, "b": 0.5})
        >>> best.order, best.expected_cost, best.written_cost
        (['b', 'a'], 3.0, 4.5)
    """
    # The readers of tables are slow to import, and most programs never plan.
    from askless.files.offline.traces import read_trace
    from askless.offline.plan_inputs import independent_oracle, indexed_oracle, logged, priced

    accuracy = {k: v for k, v in (("epsilon", epsilon), ("gamma", gamma)) if v is not None}
    if accuracy and method != "greedy-prime":
        raise InputError('epsilon and gamma belong to the method "greedy-prime". Choose it.')
    sources = sum(source is not None for source in (log, probabilities, oracle))
    if sources > 1:
        raise InputError("Give only one of a log, probabilities and an oracle.")
    if isinstance(rule, str | os.PathLike) and costs is None and not sources:
        if not os.path.isdir(rule):  # noqa: PTH112 (long text raises)
            raise InputError(
                f"{rule} is not a trace folder. Make one with askless record, "
                "or give a rule with its costs and a log or probabilities."
            )
        return plan_for_log(read_trace(Path(rule)), method, **accuracy)

    priced_rule, table_rates = priced(rule, costs)
    if not priced_rule.formula.checks:
        raise InputError("The rule has no checks, so there is nothing to plan. Add one.")
    if log is not None:
        return plan_for_log(logged(priced_rule, log), method, **accuracy)
    if not (sources or table_rates):
        raise InputError(
            "Planning needs outcomes. Give a log, or a probability for each check "
            '(the cost table may have a column "probability").'
        )
    if oracle is None:
        model = independent_oracle(
            priced_rule, table_rates if probabilities is None else probabilities
        )
        dist = Distribution.from_oracle(priced_rule, model)
    else:
        dist = Distribution.from_oracle(priced_rule, indexed_oracle(priced_rule, oracle))
    return _describe(dist, None, *solve(dist, method, **accuracy))


def plan_for_log(log: Trace, method: str = "auto", **accuracy: float) -> Plan:
    """A plan for a trace, which may have blanks and weights."""
    if log.table.min(initial=UNASKED) == UNASKED:
        raise InputError("The log has outcomes for none of the rule's checks. Check its names.")
    dist = Distribution.from_log(log)
    name, solution = solve(dist, method, **accuracy)
    held_out = cross_validate(log, lambda part: solve(part, method, **accuracy)[1])
    if (
        held_out
        and solution.tree
        and method == "auto"
        and held_out.tree_cost >= held_out.order_cost
    ):
        name, solution = solve(dist, "best-order")  # The tree overfits.
    result = _describe(dist, log, name, solution)
    if held_out is None:
        return result
    tree_cost = held_out.tree_cost if solution.tree else None
    return replace(result, held_out_cost=held_out.order_cost, held_out_tree_cost=tree_cost)


def _describe(dist: Distribution, log: Trace | None, method: str, solution: Solution) -> Plan:
    formula, tree = dist.problem.formula, solution.tree
    names = formula.names
    plans = [solution.order, written(formula), *([tree] if tree else [])]
    costs, exact = zip(*map(dist.mean_cost, plans), strict=True)
    seen = merge_duplicates(log or dist.trace)
    items = _PRIOR_ITEMS if log is None else _items(log)
    boundable = dist.sampled and not dist.has_guarded_always
    return Plan(
        method=method,
        guarantee=solution.guarantee,
        order=[names[check] for check in solution.order.order],
        expected_cost=costs[0],
        written_cost=costs[1],
        # Rounding or sampling error must not lift the bound above a plan.
        lower_bound=min(certificate_lower_bound(seen), *costs),
        tree=[Branch(names[check], no, yes) for check, no, yes in tree.forks] if tree else None,
        tree_cost=costs[2] if tree else None,
        cost_range=cost_range(log, solution.order) if log and boundable else None,
        estimated=not all(exact),
        basis=_basis(dist, log),
        assumptions=list(_assumptions(dist, log, exact=all(exact))),
        usage=_usage(dist.trace, solution.order),
        patterns=_patterns(seen, solution, items),
        drawing=draw_tree(tree, formula) if tree else None,
    )


def _usage(trace: Trace, order: Order) -> dict[str, Usage]:
    problem = trace.problem
    asked = map(problem.sample.mass, problem.calls(order))
    usages = map(Usage, asked, problem.spending(order), problem.spending(written(problem.formula)))
    return dict(zip(trace.rule.names, usages, strict=True))


def _items(log: Trace) -> float:
    """How many items a log stands for. Weights that are only shares count a row as one."""
    return float(max(len(log.table), 0 if log.weights is None else log.weights.sum()))


def _basis(dist: Distribution, log: Trace | None) -> str:
    if log is None:
        return "probabilities" if dist.independent else "an oracle"
    return f"a log of {len(log.table):,} {'items' if log.weights is None else 'weighted rows'}"


def _assumptions(dist: Distribution, log: Trace | None, exact: bool) -> Iterator[str]:
    if dist.independent:
        yield "Checks are independent."
    if log is None and dist.sampled:
        figures = "Perfect foresight's cost is an estimate" if exact else "The costs are estimates"
        yield f"{figures}, from items drawn at random: there are too many to list."
    if log and log.blanks:
        yield (
            f"The log's {log.blanks:,} blanks were skipped only because of outcomes that it shows, "
            "and a check behaves there as it does on similar items where it was asked. "
            "Correlation that the log never shows is unknown: askless record asks everything."
        )
        unseen = np.flatnonzero((log.table == UNASKED).all(axis=0))
        if names := [log.rule.names[check] for check in unseen]:
            yield f"Checks that were never asked are true half the time: {abridged(names, 10)}."


def _patterns(seen: Trace, solution: Solution, items: float) -> dict[str, float]:
    """Distinct rows as text, downsampled to a bounded number that then count as an item each."""
    assert seen.weights is not None
    weights = seen.weights * (items / seen.weights.sum())
    if len(weights) > _MAX_PATTERNS:
        weights = apportion(weights, _MAX_PATTERNS).astype(np.float64)
    kept = np.flatnonzero(weights)
    return encode_patterns(seen.table[kept][:, solution.order.order], weights[kept])
