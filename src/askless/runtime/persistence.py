"""Moves what an engine has learned into a `State`, and out of one. Names are the only link."""

from msgspec.structs import replace

from askless.logic.outcomes import members
from askless.runtime.costs.accounts import Accounts
from askless.runtime.costs.counters import total
from askless.runtime.policy import Policy
from askless.runtime.program import Program
from askless.runtime.state import Learned, State
from askless.stats.encoding import decode_patterns, encode_patterns
from askless.strategies.strategy import StrategyState


def snapshot(program: Program, accounts: Accounts, policy: Policy) -> State:
    checks = program.formula.names
    gauges = zip(program.names, accounts.estimator.gauges, strict=True)
    state = State(
        version=1,
        versions={unit.name: unit.version for unit in program.units},
        tallies=accounts.counters.tallies(),
        gauges={name: replace(gauge) for name, gauge in gauges},
        strategy=policy.strategy_name,
        learned=_by_name(policy.strategy.state(), checks),
    )
    if auditor := policy.auditor:
        state.exact_answers = _by_name(StrategyState((), auditor.controller.stops.evidence), checks)
        state.ledger = auditor.save()
    if policy.stand_in:
        state.stand_in = policy.stand_in.predictor.save()
    return state


def absorb(program: Program, accounts: Accounts, policy: Policy, state: State) -> None:
    """Add what is new in a state, for the checks and resources that it has in common."""
    valid = _unchanged(program, state.versions)
    new_items = accounts.absorb(state.tallies, valid)
    accounts.estimator.priced |= any(
        money for money, _ in accounts.counters.inherited_costs().values()
    )
    for name in valid & state.gauges.keys():
        accounts.estimator.absorb(program.index[name], replace(state.gauges[name]))
    if not new_items:
        return
    # Patterns do not say whose they are, so they count by the share of items that are new.
    share = new_items / total(state.tallies.values()).items
    learned = _by_number(state.learned, program, valid, share)
    order = learned.order if state.strategy == policy.strategy_name else ()
    policy.strategy.absorb(StrategyState(order, learned.evidence), accounts.costs())
    if policy.stand_in and state.stand_in and program.names[program.reader_unit] in valid:
        policy.stand_in.absorb(state.stand_in, valid, share)
    policy.update_plan()
    if policy.auditor and state.exact_answers:
        exact = _by_number(state.exact_answers, program, valid, share)
        policy.auditor.controller.stops.evidence.add(exact.evidence.weights)


def _unchanged(program: Program, versions: dict[str, str | None]) -> set[str]:
    """The units that have the same version as before, as do all the resources that they need."""
    changed = sum(
        (versions.get(unit.name, unit.version) != unit.version) << number
        for number, unit in enumerate(program.units)
    )
    stale = [number for number, needs in enumerate(program.needs) if needs & changed]
    discarded = {program.names[number] for number in (*members(changed), *stale)}
    return (versions.keys() & program.names) - discarded


def _by_name(learned: StrategyState, names: list[str]) -> Learned:
    patterns = encode_patterns(*learned.evidence.table(len(names)))
    return Learned(list(names), [names[check] for check in learned.order], patterns)


def _by_number(learned: Learned, program: Program, valid: set[str], share: float) -> StrategyState:
    index = {name: check for name, check in program.formula.index.items() if name in valid}
    patterns = {pattern: share * weight for pattern, weight in learned.patterns.items()}
    order = tuple(dict.fromkeys(index[name] for name in learned.order if name in index))
    return StrategyState(
        order, decode_patterns(patterns, learned.checks, index, len(program.checks))
    )
