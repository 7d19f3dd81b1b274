"""A quick order for any formula: finish one operand at a time, best ratio first."""

from typing import NamedTuple

from askless.logic.formula import Gate, Guarded, Literal, Node
from askless.logic.outcomes import members
from askless.planning.methods.greedy import ratio
from askless.planning.problem import Problem
from askless.planning.tally import Tally

_MAX_RERANKED = 32


class _Block(NamedTuple):
    """An operand with its checks ordered."""

    part: Literal | Node
    calls: dict[int, int]  # the rows that call each unit, in order of first call


def depth_first(problem: Problem) -> list[int]:
    """Order each gate's operands by cost for each item settled, given those before them."""
    block = _block(problem, problem.formula.root, problem.sample.rows)
    return [unit for unit in block.calls if unit in problem.checks]


def _block(problem: Problem, part: Literal | Node, rows: int) -> _Block:
    if isinstance(part, Literal):
        units = (*members(problem.costs.needs[part.check]), part.check)
        return _Block(part, dict.fromkeys(units, rows))
    calls: dict[int, int] = {}
    if isinstance(part, Guarded):
        _add(calls, _block(problem, part.guard, rows), rows)
        _add(calls, _block(problem, part.literal, rows), problem.complete[part.guard].true)
    else:
        _fill(calls, problem, part, rows)
    return _Block(part, calls)


def _fill(calls: dict[int, int], problem: Problem, gate: Gate, rows: int) -> None:
    ranges, mass, prices = problem.complete, problem.sample.mass, problem.costs.prices
    answer, weights = ranges[gate], dict(zip(gate.operands, gate.weights, strict=True))
    if 1 in (gate.count, gate.refuting):
        seek_true = gate.count == 1
    else:
        seek_true = mass(answer.true & rows) > mass(answer.false & rows)

    def score(block: _Block) -> tuple[float, float]:
        cost = sum(
            prices[unit] * mass(called & rows & ~calls.get(unit, 0))
            for unit, called in block.calls.items()
        )
        outcome = ranges[block.part]
        if not gate.weighted:
            return ratio(cost, mass(rows & (outcome.true if seek_true else outcome.false))), cost
        # An operand brings an item nearer its answer by its weight, where the two agree.
        proving = min(weights[block.part], gate.count) * mass(rows & outcome.true & answer.true)
        refuting = min(weights[block.part], gate.refuting) * mass(
            rows & outcome.false & answer.false
        )
        return ratio(cost, proving + refuting), cost

    waiting = sorted((_block(problem, operand, rows) for operand in gate.operands), key=score)
    trues, falses = Tally(gate.count, rows), Tally(gate.refuting, rows)
    while waiting:
        waiting[:_MAX_RERANKED] = sorted(waiting[:_MAX_RERANKED], key=score)
        block = waiting.pop(0)
        _add(calls, block, rows)
        outcome, weight = ranges[block.part], weights[block.part]
        rows &= ~(trues.add(outcome.true, weight) | falses.add(outcome.false, weight))


def _add(calls: dict[int, int], block: _Block, rows: int) -> None:
    for unit, called in block.calls.items():
        calls[unit] = calls.get(unit, 0) | (called & rows)
